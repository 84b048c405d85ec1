"""NumPy and Parquet files."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from audit.common.errors import InputError
from audit.common.files import ENCODING, reading
from audit.data.categorical import normalised


def read_arrays(path: Path) -> dict[str, NDArray[Any]]:
    """By normalised name; the one array of an `.npy` file has the empty name."""
    with reading(path), path.open("rb") as file:
        try:
            content = np.load(file, allow_pickle=False)
            found = {"": content} if isinstance(content, np.ndarray) else dict(content)
        except Exception as error:  # A parser meets a damaged file with errors of every type.
            raise InputError(
                f"{path} is damaged or holds Python objects, which are never loaded; save arrays "
                "of plain numbers or text with numpy.save or numpy.savez"
            ) from error
        return {normalised(name): _plain(np.asarray(array), path) for name, array in found.items()}


def _plain(array: NDArray[Any], path: Path) -> NDArray[Any]:
    if array.dtype.kind == "V":
        raise InputError(f"{path} holds records of {array.dtype}; save each field as its own array")
    return np.asarray(np.strings.decode(array, ENCODING), str) if array.dtype.kind == "S" else array


def is_parquet(path: Path) -> bool:
    return path.suffix.lower() == ".parquet"


def read_parquet(path: Path) -> pd.DataFrame:
    try:
        table = pd.read_parquet(path)
    except Exception as error:  # As for arrays.
        raise InputError(f"cannot read {path} as a Parquet file: {error}") from error
    return table.reset_index(drop=table.index.names == [None])
