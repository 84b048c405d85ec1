"""A file of outputs, or of true classes, in whichever form it came."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from audit.common.errors import InputError
from audit.data.categorical import Categorical
from audit.data.readers.binary import read_arrays
from audit.external import submission
from audit.external.readers.arrays import from_arrays
from audit.external.readers.cells import columns_named, read_frame, texts
from audit.external.readers.tables import from_table, per_record
from audit.external.submission import Submitted
from reports.findings import ScoreKind


def read_outputs(path: Path, kind: ScoreKind | None, id_names: Sequence[str]) -> Submitted:
    """The ids are under the first of `id_names` that the file has."""
    return (from_arrays if _holds_arrays(path) else from_table)(path, kind, id_names)


def read_labels(path: Path, id_names: Sequence[str]) -> pd.DataFrame:
    """As `Submitted.records`."""
    if _holds_arrays(path):
        arrays = [a[:, 0] if a.shape[1:] == (1,) else a for a in read_arrays(path).values()]
        if [array.ndim for array in arrays] != [1]:
            raise InputError(f"{path} must hold one array, with the true class of each record")
        return pd.DataFrame({"label": texts(pd.DataFrame({"label": arrays[0]}), path)[:, 0]})
    table = read_frame(path, id_names)
    ids = texts(table[columns_named(table, id_names)], path)[:, 0]
    names = {"label": (*submission.LABEL, *submission.CLASS), "set": submission.SET}
    found = {role: columns_named(table, each) for role, each in names.items()}
    if not found["label"]:
        raise InputError(f"{path} has no column 'label'; give each id's true class under that name")
    columns = {role: table[each[0]] for role, each in found.items() if each}
    return per_record(Categorical.exact(ids), columns, path)


def _holds_arrays(path: Path) -> bool:
    return path.suffix.lower() in (".npy", ".npz")
