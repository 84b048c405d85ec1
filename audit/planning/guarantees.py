"""What a method promises before any test: its guarantee, and how many deletions that can cover."""

from dataclasses import dataclass, replace

from audit.common.errors import InputError
from audit.jobs.context import Setup
from audit.jobs.method_spec import MethodSpec
from reports.findings import Claim, Criteria, Tuning

_TUNED = (
    "The settings were tuned on the retained rows, so the proof covers this request and no later "
    "one for any of those rows."
)


@dataclass(frozen=True)
class PlannedMethod:
    spec: MethodSpec
    """Calibrated for the request and the tolerance."""
    claim: Claim | None
    covering: dict[int, MethodSpec]
    """The method with its noise set to cover so many rows."""
    successive: list[float]
    tuning: Tuning | None = None

    def as_tuned(self) -> "PlannedMethod":
        """With what is left of its promise if the settings came from tuning."""
        claim = self.claim
        if claim is None or claim.declared:
            return self
        claim = claim.model_copy(update={"assumptions": [*claim.assumptions, _TUNED]})
        return replace(self, claim=claim, successive=[])

    @classmethod
    def of(cls, spec: MethodSpec, setup: Setup, criteria: Criteria) -> "PlannedMethod":
        given, tolerance = (setup.learner, setup.request), (criteria.epsilon, criteria.delta)
        faults = setup.learner.objections(spec.name) or spec.method.refusals(
            setup.learner, setup.untrained, setup.request
        )
        if not faults:
            try:
                method = spec.method.calibrated(*given, *tolerance)
                covering = spec.method.capacity(*given, *tolerance)
            except ValueError as error:
                faults = [str(error)]
        if faults:
            raise InputError(*(f"{spec.name} cannot be used here: {each}" for each in faults))
        guarantee = method.guarantee(*given)
        return cls(
            replace(spec, method=method),
            Claim.model_validate(vars(guarantee)) if guarantee else None,
            {rows: replace(spec, method=each) for rows, each in covering},
            [each.epsilon for each in method.successive(*given)],
        )
