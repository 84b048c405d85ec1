"""How useful a model is, by the metrics of its task."""

from typing import Any, Self

from pydantic import ModelWrapValidatorHandler, TypeAdapter, computed_field, model_validator

from reports.findings.terms import Interval, Part


class Metric(Part):
    name: str
    title: str
    higher_is_better: bool
    is_share: bool
    """Whether it lies between 0 and 1, and is shown as a percentage."""


class TaskSummary(Part):
    """What the models predict, and how that is measured."""

    name: str
    metrics: list[Metric]
    """Among them are `forget`, `retain` and `test`: one measure on those three sets of rows."""
    gate: str
    """The metric in which a method may lose only so much beside retraining."""
    gate_is_relative: bool
    """Whether that loss is a share of retraining's value, and not a difference."""
    by_record: Metric
    """What the breakdown averages over test rows."""
    score: str
    """What the attacks read of each record. Higher means better fitted."""

    def metric(self, name: str) -> Metric:
        return {metric.name: metric for metric in self.metrics}[name]

    @model_validator(mode="after")
    def _has_the_metrics_of_a_report(self) -> Self:
        if missing := {"forget", "retain", "test", self.gate} - {m.name for m in self.metrics}:
            raise ValueError(f"the task lacks the metrics {sorted(missing)}")
        return self


class Accuracy(Part):
    """A classifier's mean accuracy over runs, as fractions."""

    forget: float
    retain: float
    test: float
    retained_classes: float
    """Balanced test accuracy on the classes that remain."""
    forgotten_classes: float | None = None
    """Test accuracy on the classes that are gone; null where the test set has none."""


class Measured(Part):
    """Models whose utility is known. A classifier's also stands under the names of accuracy."""

    utility: dict[str, float | None]
    """The mean over runs of each of the task's metrics; null where it has no value."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def accuracy(self) -> Accuracy | None:
        """`utility` for a classifier, else null."""
        if self.utility.keys() != Accuracy.model_fields.keys():
            return None
        return Accuracy.model_validate(self.utility)

    @model_validator(mode="wrap")
    @classmethod
    def _derived_as_stated(cls, stored: Any, validate: ModelWrapValidatorHandler[Self]) -> Self:
        """Or two programs could read two different figures from one record."""
        if not isinstance(stored, dict):
            return validate(stored)
        derived = cls.model_computed_fields
        part = validate({name: value for name, value in stored.items() if name not in derived})
        for name in derived:
            value = getattr(part, name)
            if name in stored and _VALUES.dump_python(stored[name]) != _VALUES.dump_python(value):
                raise ValueError(f"{name} differs from the utility that it derives from")
        return part


class Gated(Measured):
    """Models whose utility is set against retraining's."""

    utility_loss: Interval
    """In the task's gate. Positive is worse; a share of retraining's if the gate is relative."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def accuracy_loss(self) -> Interval | None:
        """`utility_loss` for a classifier, else null."""
        return self.utility_loss if self.accuracy else None


_VALUES: TypeAdapter[Any] = TypeAdapter(Any)
