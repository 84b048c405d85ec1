"""Starting weights that a receipt, or the command itself, shows to be a model of the operator's."""

import filecmp
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from audit.common.errors import InputError
from audit.jobs.context import Setup
from audit.model_files.folders import model_sha256
from audit.model_files.receipts import Receipt, read_receipt
from audit.planning.ledger_state import LedgerState
from audit.planning.starting_weights.declared_files import DeclaredFiles
from reports.findings import StartingWeights
from unlearners.learners.pretrained.base import Base

_REMEDY = "start from weights that never saw the requested people"


def of_base(
    base: Base,
    declared: DeclaredFiles,
    setup: Setup,
    ledger: LedgerState | None,
    model: Path | None,
) -> StartingWeights:
    """Naming a base declares it, unless we made it: an older table may have held these people."""
    weights = sorted(base.folder.glob("*.safetensors"))
    if other := [name for name, path in declared.paths.items() if not _is_in(path, base.folder)]:
        raise InputError(
            f"learner.starts_from: {other[0]} is no part of {base.name}; beside learner.pretrained "
            "it can only name the same folder"
        )
    if model and all(_are_equal(w, model / w.name if model.is_dir() else model) for w in weights):
        raise InputError(
            f"learner.pretrained: {base.name} has the very weights of {model}; name the base that "
            f"this model was fine-tuned from, and {_REMEDY}"
        )
    if base.revision:
        return StartingWeights(files={f"{base.name}@{base.revision}": base.sha256})
    is_declared, is_in_doubt = all(each in declared for each in weights), False
    for place, receipt in _receipts({folder for w in weights for folder in _folders_of(w)}):
        _refuse_if_known(f"learner.pretrained: the receipt of {base.name}", receipt, setup, ledger)
        is_in_doubt |= not (is_declared or _is_cleared(place, receipt, ledger))
    if is_in_doubt:
        return StartingWeights(undeclared=[f"{base.name} (a model with a receipt)"])
    return StartingWeights(files={base.name: base.sha256})


def refuse_known_models(declared: DeclaredFiles, setup: Setup, ledger: LedgerState | None) -> None:
    """A folder is still that model when a file is added to it, so its hash is not compared."""
    for name, path in declared.paths.items():
        for place, receipt in _receipts({path, path.resolve(), *_folders_of(path)}):
            if place.is_dir() or receipt.model_sha256 == declared.sha256[name]:
                whose = f"learner.starts_from: the receipt of {name}"
                _refuse_if_known(whose, receipt, setup, ledger)
                if not (place.is_dir() or _is_cleared(place, receipt, ledger)):
                    raise InputError(
                        f"{whose} shows that it was trained here, perhaps on an earlier state of "
                        f"this table; {_REMEDY}, or move the receipt away if these never did"
                    )


def _refuse_if_known(
    whose: str, receipt: Receipt, setup: Setup, ledger: LedgerState | None
) -> None:
    if ledger and (count := ledger.book.may_have_seen(receipt.model_sha256)):
        raise InputError(
            f"{whose} is that of a model of this ledger whose training did not leave out "
            f"{count:,} of those who have asked; {_REMEDY}"
        )
    if receipt.is_of(receipt.model_sha256, setup):
        raise InputError(f"{whose} shows that it was made from this data; {_REMEDY}")


def _is_cleared(folder: Path, receipt: Receipt, ledger: LedgerState | None) -> bool:
    """For a receipt that was not refused: whether the ledger made this very folder."""
    if ledger and not receipt.undeclared_weights and not receipt.was_edited:
        made = {each.model_sha256 for each in ledger.book.made.values()}
        with suppress(InputError):  # Such a folder is no model that we wrote.
            return receipt.model_sha256 in made and receipt.model_sha256 == model_sha256(folder)
    return False


def _folders_of(file: Path) -> set[Path]:
    """The file, or its folder, may be a link to the model that has the receipt."""
    return {file.parent, file.parent.resolve(), file.resolve().parent}


def _receipts(places: set[Path]) -> Iterator[tuple[Path, Receipt]]:
    return ((place, receipt) for place in sorted(places) if (receipt := read_receipt(place)))


def _is_in(file: Path, folder: Path) -> bool:
    return any(each.is_relative_to(folder.resolve()) for each in _folders_of(file))


def _are_equal(first: Path, second: Path) -> bool:
    return second.is_file() and filecmp.cmp(first, second, shallow=False)
