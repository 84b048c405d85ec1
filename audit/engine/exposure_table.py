"""The table of whose records give the request away. It names people, so it stays in the cache."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from audit.planning.plan import Plan
from audit.storage.private_cache import exposure_path, write_private
from reports.exports import inert

_COLUMNS = "method", "person", "records", "p_value", "exposed", "epsilon_lower"


def write_exposure(plan: Plan, tables: Mapping[str, pd.DataFrame]) -> None:
    """People go by their ids or, where the data has none, by their rows."""
    table, ids = pd.DataFrame(columns=_COLUMNS), plan.setup.data.ids
    if tables:
        table = pd.concat(tables, names=["method"]).reset_index(level="method")
        table["person"] = np.array(ids.names)[table["person"]] if ids else table["person"]
    for column in ("method", "person"):
        table[column] = table[column].astype(str).map(inert)
    write_private(exposure_path(plan.sha256), table.to_csv(index=False).encode())
