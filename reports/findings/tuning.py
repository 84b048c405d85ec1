"""How a method's settings were chosen. The figures are of stand-ins, and decide no verdict."""

from typing import Literal, Self

from pydantic import JsonValue, model_validator

from reports.findings.terms import Interval, Part

Outcome = Literal["proven", "clean", "unclear", "remembers", "inaccurate", "unusable"]
"""The first three keep their utility. `clean` is clearly below what the audit would detect, and
`remembers` clearly above. An `unusable` trial diverged, or the method refused its settings."""


class Trial(Part):
    settings: dict[str, JsonValue]
    """Those that it changed. The first trial changes none."""
    outcome: Outcome
    runs: int
    cost: float | None = None
    """The work of unlearning, as a share of retraining's. Null where it cannot be counted."""
    memory_distance: float | None = None
    """Null under a proof, and where the stand-ins leave no trace to scale by."""
    separation: float | None = None
    """From the reference, in deviations from seed to seed."""
    utility_loss: float | None = None


class DecoyTrial(Part):
    """The chosen settings on a request for mislabelled rows."""

    rows: int
    runs: int
    outcome: Outcome
    memory_distance: Interval | None


class Tuning(Part):
    request_sha256: str
    """Of the data and the requested rows, keyed. The settings may depend on every other row."""
    budget: int
    """The most trials."""
    trials: list[Trial]
    chosen: int
    """Its place among the trials."""
    no_trace: bool = False
    """The stand-ins left too faint a trace to tune by, so only the given settings were tried."""
    decoys: DecoyTrial | None = None
    """Null under a proof, and for a method that serves no request for single rows."""

    @model_validator(mode="after")
    def _chose_a_trial(self) -> Self:
        if not 0 <= self.chosen < len(self.trials):
            raise ValueError(f"chosen is {self.chosen}, and there are {len(self.trials)} trials")
        return self

    @property
    def best(self) -> Trial:
        return self.trials[self.chosen]
