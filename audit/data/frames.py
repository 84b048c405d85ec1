"""A table's file, of any kind, as a DataFrame."""

from pathlib import Path

import pandas as pd

from audit.data.binary import is_parquet, read_parquet
from audit.data.delimited import read_delimited
from audit.settings import DataSettings


def read_frame(path: Path, label: str, settings: DataSettings) -> pd.DataFrame:
    if is_parquet(path):
        return read_parquet(path)
    return read_delimited(path, label, settings.columns)
