"""The table of whose records give the request away. It names people, so it stays in the cache."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from audit.engine.experiment import Experiment
from audit.execution.scheduler import Store
from audit.metrics.exposure import exposure
from audit.storage.private_cache import exposure_path, write_private
from reports.exports import inert
from reports.findings import Exposure


def exposure_table(experiment: Experiment, store: Store) -> pd.DataFrame:
    """People go by their ids or, where the data has none, by their rows."""
    data, split, criteria = store.setup.data, store.setup.split, experiment.criteria
    people = data.people[split.train[split.forgotten]]
    worlds = (experiment.group(store, arm).outputs for arm in ("unlearned", experiment.reference))
    table = exposure(next(worlds), next(worlds), people, criteria.delta, criteria.confidence)
    return table.assign(person=np.array(data.ids.names)[table["person"]]) if data.ids else table


def summarise(table: pd.DataFrame) -> Exposure:
    return Exposure(
        people=len(table),
        exposed=int(table["exposed"].sum()),
        epsilon_lower=table["epsilon_lower"].max(),
    )


def write_exposure(plan_sha256: str, tables: Mapping[str, pd.DataFrame]) -> None:
    table = pd.concat(tables, names=["method"]).reset_index(level="method")
    for column in ("method", "person"):
        table[column] = table[column].astype(str).map(inert)
    write_private(exposure_path(plan_sha256), table.to_csv(index=False).encode())
