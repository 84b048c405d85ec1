"""Pick the decoys, flip their coins and seal them, before the real training run."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from secrets import SystemRandom

import numpy as np
import pandas as pd

from audit.bounds import one_run
from audit.common import limits
from audit.common.errors import InputError, listed
from audit.common.files import Location, prepare, sha256_of, write_new
from audit.data.categorical import class_labels
from audit.data.readers.binary import is_parquet
from audit.external import conditions
from audit.external.readers.cells import columns_named, read_frame, texts
from audit.external.seal import SEAL, Seal, sealed
from audit.storage.files import PRIVATE, make_private_folder
from audit.verdicts.provenance import now
from reports.findings import CoinCriteria, Criteria
from reports.text import formats


@dataclass(frozen=True)
class Planted:
    keep: Path
    """The table without any decoy."""
    add: Path
    """The decoys that came up heads: to be trained on with `keep`, and later forgotten."""
    pool: Path
    """All decoys: the unlearned model's loss is needed on each."""
    trained_on: int
    seal_sha256: str


def plant_decoys(
    table: Location,
    *,
    out: Location,
    label: str = "label",
    id_column: str = "id",
    count: int = 400,
    epsilon: float = 1.0,
    delta: float = 1e-5,
    confidence: float = 0.95,
) -> Planted:
    """Give some rows of a table a wrong label, choose half of them by lot, and seal the lot.

    The lot comes from the system's entropy, so nobody can repeat or foresee it. See docs/decoys.md.

    Args:
        table: The training table.
        out: A new or empty folder for the tables and the seal.
        label: The column of classes.
        id_column: The column that names each row.
        count: How many rows become decoys.
        epsilon: The tolerance.
        delta: The δ at which ε is bounded.
        confidence: The bound exceeds the true ε in at most `1 - confidence` of audits.

    Returns:
        The tables' paths, the number of decoys to train on, and the seal's hash.

    Raises:
        InputError: The table or a value is unfit, or `out` is in use.
    """
    path, out = Path(table), Path(out)
    rows = read_frame(path, [label])
    ids, label = _column(rows, id_column, path), _column(rows, label, path)
    _check_ids(rows[[ids]], path)
    criteria = _criteria(count, len(rows), epsilon, delta, confidence)
    lot = SystemRandom()
    places = lot.sample(range(len(rows)), count)
    pool = rows.iloc[places].assign(**{label: _wrong_labels(rows[[label]], places, path)})
    heads = np.isin(range(count), lot.sample(range(count), count // 2))
    tables = {"keep": rows.drop(index=pool.index), "add": pool[heads], "pool": pool}
    written = _write_tables(tables, path, out)
    seal = Seal(
        created=now(),
        criteria=criteria,
        id_column=ids,
        trained_on=dict(zip(pool[ids].astype(str), heads.tolist(), strict=True)),
        files={written[name].name: sha256_of(written[name]) for name in ("add", "pool")},
    )
    for name, content in sealed(seal).items():
        write_new(out / name, content, PRIVATE)
    return Planted(**written, trained_on=count // 2, seal_sha256=sha256_of(out / SEAL))


def _column(rows: pd.DataFrame, name: str, path: Path) -> str:
    if not (found := columns_named(rows, [name])):
        raise InputError(
            f"{path} has no column {name!r}; it has {listed(rows.columns, 12)}. Name the column "
            "of the ids with --id"
        )
    return found[0]


def _check_ids(ids: pd.DataFrame, path: Path) -> None:
    names = pd.Series(texts(ids, path)[:, 0], ids.index)
    if len(again := names[names.duplicated()]):
        raise InputError(
            f"{path}, row {again.index[0]}: the id {again.iloc[0]!r} comes a second time; give "
            "--id a column that has its own value in every row"
        )


def _criteria(count: int, rows: int, epsilon: float, delta: float, confidence: float) -> Criteria:
    if not 2 <= count <= (most := min(rows, limits.FORGOTTEN_ROWS)):
        raise InputError(f"count = {count}; use 2 to {most:,} decoys of this table")
    criteria = conditions.criteria(epsilon, delta, confidence, runs=1, seed=0)
    no_evidence, heads = np.zeros((1, 1)), np.array([count // 2])
    ceiling = one_run.from_evidence(no_evidence, count, heads, delta, confidence).epsilon_ceiling
    if ceiling <= epsilon:
        raise InputError(
            f"count = {count} at delta = {delta} can show at most ε = {formats.lower(ceiling)}, "
            f"within the tolerance of {formats.setting(epsilon)}; use more decoys, or lower delta"
        )
    return criteria.model_copy(update={"coins": CoinCriteria(runs=1, shadows=0, decoys=count)})


def _wrong_labels(
    labels: pd.DataFrame, places: list[int], path: Path
) -> np.typing.NDArray[np.generic]:
    """Each is any other class with equal chance, spelled as the table spells it."""
    classes = class_labels(texts(labels, path)[:, 0], f"{path}, column {labels.columns[0]!r},")
    spellings = labels.to_numpy()[np.unique(classes.codes, return_index=True)[1], 0]
    steps = SystemRandom().choices(range(1, len(spellings)), k=len(places))
    return np.asarray(spellings[(classes.codes[places] + steps) % len(spellings)])


def _write_tables(tables: dict[str, pd.DataFrame], source: Path, out: Path) -> dict[str, Path]:
    """In the source's own format, so that the team's reader takes them as they are."""
    with suppress(OSError):  # `prepare` names the fault.
        make_private_folder(out)
    prepare(out)
    if present := sorted(path.name for path in out.iterdir()):
        raise InputError(
            f"{out} already holds {listed(present)}, and a seal is never overwritten; give --out a "
            "new folder"
        )
    written = {name: out / f"{name}{source.suffix}" for name in tables}
    for name, table in tables.items():
        if is_parquet(source):
            content = table.to_parquet(index=False)
        else:
            content = table.to_csv(index=False, sep=table.attrs["separator"]).encode()
        write_new(written[name], content, PRIVATE)
    return written
