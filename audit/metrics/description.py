"""All that describes a method's outputs beside those of retraining, and decides nothing."""

import pandas as pd
from numpy.typing import ArrayLike

from attacks import Outputs
from audit.metrics.diagnostics import diagnose
from audit.metrics.distance import distance_from_retraining, memory_distance
from audit.metrics.exposure import exposure, summarise
from reports.findings import Diagnostics, Exposure, Interval, Part


class Description(Part):
    distance: Interval | None
    memory_distance: Interval | None
    diagnostics: Diagnostics | None
    exposure: Exposure
    people: dict[str, list[bool | int | float]]
    """The columns of the table of exposure, which is private."""

    @property
    def table(self) -> pd.DataFrame:
        return pd.DataFrame(self.people)


def describe_outputs(
    unlearned: Outputs,
    reference: Outputs,
    original: Outputs | None,
    retrained: Outputs,
    people: ArrayLike,
    delta: float,
    confidence: float,
) -> Description:
    """`people` numbers the owner of each forgotten record."""
    table = exposure(unlearned, reference, people, delta, confidence)
    return Description(
        distance=distance_from_retraining(unlearned, retrained, original, confidence)
        if original
        else None,
        memory_distance=memory_distance(unlearned, reference, original, retrained, confidence)
        if original
        else None,
        diagnostics=_diagnostics(unlearned, retrained, original, confidence),
        exposure=summarise(table),
        people={str(name): column.tolist() for name, column in table.items()},
    )


def _diagnostics(
    unlearned: Outputs, retrained: Outputs, original: Outputs | None, confidence: float
) -> Diagnostics | None:
    """They are about how well each record is fitted, which scores of unknown meaning do not say."""
    if unlearned[:1].observed("forget", "loss") is None:
        return None
    found = diagnose(unlearned, retrained, original or retrained, confidence)
    if original:
        return found
    margins = found.margins and found.margins.model_copy(update={"original": None})
    return found.model_copy(update={"nearer": None, "margins": margins})
