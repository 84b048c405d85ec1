"""What the attacks found in one method's outputs."""

from typing import Literal

from pydantic import ValidationInfo, field_validator

from reports.findings.terms import Family, Interval, Part, Reason, Reference, Verdict


class CurvePoint(Part):
    delta: float
    epsilon_lower: float


class BoundCurve(Part):
    """A lower bound on ε at the audit's δ and confidence."""

    epsilon_lower: float
    epsilon_ceiling: float
    """What a perfect attack would have shown with these runs."""
    curve: list[CurvePoint]
    """The bound at other values of δ. Each point holds at the confidence on its own."""


class AttackFindings(Part):
    """How well one attack told unlearned models from the reference. Models are the unit."""

    name: str
    family: Family
    description: str
    epsilon_lower: float
    """From this attack alone, without paying for its choice: it describes, and never decides."""
    advantage: float
    """True-positive rate minus false-positive rate."""
    advantage_upper: float
    unlearned_scores: list[float]
    """Its log-odds of "unlearned" for each model, from earlier runs only; 0 while it learns."""
    reference_scores: list[float]


class Membership(Part):
    """How well one attack tells, record by record, an unlearned model from a retrained one."""

    name: str
    auc: Interval
    tpr_at_1_percent_fpr: Interval
    fpr: list[float]
    """The ROC curve, pooled over records and runs."""
    tpr: list[float]


class Histogram(Part):
    """Shares of the task's score on the forgotten records. A classifier's is the margin."""

    edges: list[float]
    unlearned: list[float]
    retrained: list[float]
    original: list[float] | None
    """Null where no original models were sent."""


class Shift(Part):
    """How outputs on one set of records differ from plain retraining's."""

    records: Literal["forget", "retain", "test"]
    differing: float
    """Share of records whose margins differ, by KS tests with false-discovery control."""
    klom: float
    klom_retraining: float
    """KLoM of retraining against itself: what no difference looks like."""


class Diagnostics(Part):
    """Descriptions of the difference from plain retraining. None of them decides a verdict."""

    membership: list[Membership]
    margins: Histogram | None
    """Null for a request so small that the histogram would show single records."""
    shifts: list[Shift]
    nearer: Literal["retrained", "original", "undecided"] | None
    """Null where no original models were sent."""
    forgetting_quality: float
    """The NeurIPS 2023 score F."""
    forgetting_quality_retraining: float
    """F of retraining against itself: what perfect unlearning scores."""


class Exposure(Part):
    """People, or rows where there are no ids, whose own outputs give the request away."""

    people: int
    exposed: int
    epsilon_lower: float
    """For the most exposed. All people's figures hold together at the audit's confidence."""


class Claim(Part):
    """An upper bound on ε that a method's accountant proves, or that its author declares."""

    epsilon: float
    delta: float
    reference: Reference
    accountant: str
    largest_request: int | None
    """The most rows that it covers; null for any number."""
    assumptions: list[str]
    declared: bool


class Match(Part):
    """For a deterministic learner: distances between outputs on the forgotten records.

    The unit is the distance between the original and the retrained model. They take the place of
    the bound, which needs models that vary from seed to seed.
    """

    to_retrained: float
    to_original: float
    tolerance: float
    """Up to this, two models count as the same."""


class Assessment(Part):
    """What the outputs of a method's models show, whoever trained them."""

    name: str
    verdict: Verdict
    reasons: list[Reason]
    reference: Reference
    """The reference of the bound that decides."""
    epsilon_lower: float | None
    """Null unless the runs are independent trials: see `match`, or the cause `not_independent`.
    Every other figure of the attacks is then null or empty too, and so are the distances."""
    epsilon_ceiling: float | None
    epsilon_proven: float | None
    """Null unless our own accountant proves it, for this reference and at no larger δ."""
    claim: Claim | None
    match: Match | None = None
    curve: list[CurvePoint]
    runs: int
    stopped_early: bool
    """Such a method is labelled and never ranked."""
    diverged_runs: int
    against_retraining: BoundCurve | None
    """Equal to the deciding bound where the reference is plain retraining."""
    memory: BoundCurve | None
    """Against retrained models given the real request. Above 0, the model remembers the data;
    at 0 beside a failed verdict, only the request itself was seen. Null where it was not run."""
    epsilon_gaussian: Interval | None
    """An extrapolation beyond the ceiling that assumes Gaussian scores: an estimate, no bound."""
    epsilon_clopper_pearson: float | None
    """The split Clopper-Pearson bound on the same runs, for comparison with papers."""
    distance: Interval | None
    """From plain retraining on the forgotten records: 0 is retraining, 1 is no unlearning.
    It does not saturate. Null where the request leaves no trace to scale by, or runs diverged."""
    memory_distance: Interval | None = None
    """The same from `reference`, so without what the method does to every model. Format 1 has it
    only where the reference is plain retraining."""
    attacks: list[AttackFindings]
    diagnostics: Diagnostics | None
    exposure: Exposure | None

    @property
    def has_bound(self) -> bool:
        return self.epsilon_lower is not None

    @property
    def epsilon_against_retraining(self) -> float | None:
        return self.against_retraining.epsilon_lower if self.against_retraining else None

    @field_validator("distance", "memory_distance", "diagnostics", "exposure")
    @classmethod
    def _only_beside_a_bound(cls, figure: object, info: ValidationInfo) -> object:
        """These come from the outputs, and count each run as a trial just as the bound does."""
        return None if info.data.get("epsilon_lower") is None else figure
