"""The coin audit of one unlearned model, from its losses on the decoys."""

from pathlib import Path

import numpy as np
import pandas as pd

from attacks.arrays import Array
from attacks.one_run import Coins
from audit.common.errors import Faults, InputError
from audit.common.files import Location, prepare, sha256_of
from audit.external import conditions
from audit.external.joining import order_of
from audit.external.kinds import check_values
from audit.external.readers.load import read_outputs
from audit.external.seal import SEAL, Seal, opened
from audit.external.submission import ID
from audit.publishing import output_folder
from audit.scoring.one_run import coin_evidence
from audit.verdicts.decoys import judge_decoys
from reports.findings import (
    CONTROL,
    Band,
    Criteria,
    DecoyFindings,
    DecoyMethod,
    SealSummary,
    SentFile,
)

_MOST_BANDS, _LEAST_IN_BAND = 10, 10


def audit_decoys(
    planted: Location,
    losses: Location,
    original: Location | None = None,
    *,
    out: Location,
    seal_sha256: str | None = None,
    name: str = "unlearned",
) -> DecoyFindings:
    """Audit one model by its losses on the whole pool; write the report and findings into `out`.

    A method that meets the tolerance fails in at most `1 - confidence` of audits, provided that
    nothing but the decoys trained on depended on the coins.

    Args:
        planted: The folder that `plant_decoys` wrote.
        losses: The unlearned model's loss on every decoy, by id.
        original: The same before unlearning, as a control.
        out: The folder for the results.
        seal_sha256: The hash that planting gave, from your own record.
        name: What the report calls the method.

    Returns:
        The findings. The verdict is failed or inconclusive, never passed.

    Raises:
        InputError: If the seal is broken, or a file lacks a decoy or cannot be read.
    """
    conditions.check_name(name)
    seal, fingerprint = opened(Path(planted), seal_sha256)
    given = {CONTROL: original, name: losses}
    paths = {method: Path(path) for method, path in given.items() if path is not None}
    faults, found = Faults(), {}
    for method, path in paths.items():
        with faults.gathered():
            found[method] = _read(path, seal, Path(planted))
    faults.raise_any()
    prepare(Path(out))

    coins = np.array(list(seal.trained_on.values()))
    files = [
        SentFile(
            role="original" if method == CONTROL else "unlearned",
            name=path.name,
            sha256=sha256_of(path),
            models=1,
        )
        for method, path in paths.items()
    ]
    findings = DecoyFindings(
        criteria=seal.criteria,
        seal=SealSummary(
            sha256=fingerprint,
            created=seal.created,
            confirmed=seal_sha256 is not None,
            pool=len(coins),
            trained_on=int(coins.sum()),
        ),
        files=files,
        methods=[_method(method, each, coins, seal.criteria) for method, each in found.items()],
        provenance=conditions.provenance(files, fingerprint),
    )
    output_folder.write(Path(out), findings)
    return findings


def _read(path: Path, seal: Seal, planted: Path) -> Array:
    """In the order of the seal."""
    sent = read_outputs(path, "losses", [seal.id_column, *ID])
    if "id" not in sent.records or len(sent.values) != 1:
        raise InputError(
            f"{path} must hold one model's loss on each decoy, with its id; give the columns "
            f"{seal.id_column!r} and 'loss', or the arrays ids and losses"
        )
    check_values(sent, "losses")
    order = order_of(list(seal.trained_on), list(sent.records["id"]), "id", (planted / SEAL, path))
    return np.asarray(sent.values[0, order], np.float64)


def _method(name: str, losses: Array, coins: Coins, criteria: Criteria) -> DecoyMethod:
    evidence = coin_evidence(losses[None], coins[None])
    return judge_decoys(name, evidence, _bands(losses, coins), len(coins), criteria)


def _bands(losses: Array, coins: Coins) -> list[Band]:
    """Equal losses stay in one band."""
    count = int(np.clip(len(losses) // _LEAST_IN_BAND, 1, _MOST_BANDS))
    band = (pd.Series(losses).rank(method="min") - 1) * count // len(losses)
    groups = pd.Series(coins).groupby(band)
    return [Band(decoys=len(group), trained_on=int(group.sum())) for _, group in groups]
