"""What is known besides of a method that the audit ran itself."""

from pydantic import Field, JsonValue, ValidationInfo, computed_field, field_validator

from reports.findings.assessment import Assessment
from reports.findings.terms import Interval, Part
from reports.findings.tuning import Tuning
from reports.findings.utility import Gated, Measured


class CoinEvidence(Part):
    """All that a coin bound needs of each run, and nothing of any one member of the pool."""

    heads: list[int]
    """How many members were trained on."""
    log_ratios: list[list[float]]
    """How much likelier than chance the attack found the true draw, at each boldness."""


class CoinAudit(Part):
    """A lower bound on the method's ε for the worst request that is half of the pool."""

    pool: int
    epsilon_lower: float | None
    epsilon_ceiling: float | None
    not_run: str | None = None
    """Why the method cannot serve such requests; the bounds are then null."""
    evidence: CoinEvidence | None = None


class Cost(Part):
    seconds: float
    """Mean time of one worker per model. Models trained together share their time."""
    seconds_range: tuple[float, float]
    """The least and the most of that over the blocks of seeds, which were timed apart."""
    training_seconds: float | None = None
    """For a method that trains the model in its own way: the time of that, likewise."""
    rounds: float | None
    """Mean rounds of federated training; null for central training."""
    megabytes: float | None
    """Mean traffic between server and clients; null for central training."""


class CapacityPoint(Part):
    rows: int
    utility: Interval
    """In the task's gate, with the noise set to cover so many rows."""
    accuracy: Interval | None = None
    """`utility` for a classifier, else null. The method's findings fill it in."""


class Capacity(Part):
    """What covering more deletions costs: utility at a fixed ε, or ε at a fixed noise."""

    points: list[CapacityPoint]
    successive: list[float]
    """The proven ε after one, two and more requests as large as this one, on the same model."""


class Checkpoint(Part):
    """Test accuracy part of the way through, as the mean of the first few runs."""

    stage: str
    """`training` after a federated round; else a method's own step, such as `pruned`."""
    rounds: int
    forgotten_classes: float | None
    retained_classes: float


class SpeedUp(Part):
    """A method against the quickest of several retraining schedules that is as accurate."""

    accuracy: float
    """On the retained classes: the method's, or retraining's best where that is lower."""
    retraining_rounds: int
    """Until that schedule first reaches the accuracy."""
    schedule_rounds: int
    schedule_learning_rate: float
    in_rounds: float
    in_seconds: float


class Channels(Part):
    """The scores of one pruned model's channels for the first forgotten class, layer by layer."""

    scores: list[float]
    pruned: list[bool]
    layer_widths: list[int]


class Baseline(Measured):
    cost: Cost
    course: list[Checkpoint] = Field(default_factory=list)


class MethodFindings(Gated, Assessment):
    description: str
    settings: dict[str, JsonValue]
    capacity: Capacity | None = None
    gated_utility: Interval
    """The task's gate, with its interval."""
    cost: Cost
    course: list[Checkpoint] = Field(default_factory=list)
    speed_up: SpeedUp | None = None
    """Null unless the method trains in federated rounds."""
    channels: Channels | None = None
    coins: CoinAudit | None = None
    tuning: Tuning | None = None
    """Null unless this audit tuned the settings."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def retained_accuracy(self) -> Interval | None:
        """`gated_utility` for a classifier, else null."""
        return self.gated_utility if self.accuracy else None

    @field_validator("capacity")
    @classmethod
    def _with_accuracy(cls, capacity: Capacity | None, info: ValidationInfo) -> Capacity | None:
        if capacity is None:
            return None
        is_accuracy = Measured(utility=info.data.get("utility", {})).accuracy is not None
        points = []
        for point in capacity.points:
            derived = point.utility if is_accuracy else None
            if "accuracy" in point.model_fields_set and point.accuracy != derived:
                raise ValueError("accuracy differs from the utility that it derives from")
            points.append(point.model_copy(update={"accuracy": derived}))
        return capacity.model_copy(update={"points": points})
