"""Knowing a row again without its id."""

from hashlib import blake2b
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from audit.config.settings import AuditFile
from audit.data.categorical import normalised
from audit.data.dataset import Dataset
from audit.data.load import read_source
from audit.data.readers.columns import is_missing

Prints = NDArray[np.uint64]


def read_rows(settings: AuditFile, base: Path) -> Dataset:
    """A table has one form for every learner, since the ledger outlives the choice of one."""
    as_examples = settings.learner.pretrained is not None
    is_table = not (as_examples or settings.data.inputs)
    return read_source(settings.data, base, is_table, is_table, as_examples)


def fingerprints(data: Dataset) -> Prints:
    """Of each row's features. Hashes of them are stored, so they must not change.

    The order of the columns does not count, nor how a number or a gap is written.
    """
    if data.examples:
        return data.examples.digests[:, 0]
    if data.written is None:
        values = data.inputs if data.table is None else data.table.to_numpy()
        hashes = b"".join(blake2b(row.tobytes(), digest_size=8).digest() for row in values)
        return np.frombuffer(hashes, "<u8")
    total = np.zeros(len(data.inputs), dtype=np.uint64)
    for name, column in data.written.cells.iloc[:, :-1].items():
        salt = pd.util.hash_array(np.array([normalised(name)], dtype=object))
        total += pd.util.hash_array(_of_cells(column) ^ salt)
    return total


def _of_cells(column: pd.Series) -> Prints:
    """In single precision, since saving a table again may move a number's last digit."""
    codes, values = pd.factorize(column, use_na_sentinel=False)
    texts = pd.Series(values).astype(str).fillna("").str.strip()
    texts = texts.mask(is_missing(texts), "").str.lower()
    with np.errstate(over="ignore"):
        numbers = pd.to_numeric(texts, errors="coerce").to_numpy(np.float32, na_value=np.nan)
    as_numbers = pd.util.hash_array(numbers + np.float32(0))
    as_texts = pd.util.hash_array(texts.to_numpy(object), categorize=False)
    return np.where(np.isfinite(numbers), as_numbers, as_texts)[codes]
