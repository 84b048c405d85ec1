"""What a method promises before any test: its guarantee, and how many deletions that can cover."""

from dataclasses import dataclass, replace

from audit.common.errors import InputError
from audit.execution.scheduler import Store
from audit.jobs.context import Setup
from audit.jobs.method_spec import MethodSpec
from audit.jobs.trials import CapacityTrial
from audit.metrics.intervals import mean_share
from reports.findings import Capacity, CapacityPoint, Claim, Criteria


@dataclass(frozen=True)
class PlannedMethod:
    spec: MethodSpec
    """Calibrated for the request and the tolerance."""
    claim: Claim | None
    trials: dict[int, CapacityTrial]
    """By the number of rows covered."""
    successive: list[float]

    @classmethod
    def of(cls, spec: MethodSpec, setup: Setup, criteria: Criteria) -> "PlannedMethod":
        given, tolerance = (setup.learner, setup.request), (criteria.epsilon, criteria.delta)
        faults = spec.method.refusals(setup.learner, setup.untrained, setup.request)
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
            {rows: CapacityTrial(0, replace(spec, method=each)) for rows, each in covering},
            [each.epsilon for each in method.successive(*given)],
        )

    def capacity(self, store: Store, confidence: float) -> Capacity | None:
        """The trials must be in the cache."""
        accuracies = {
            rows: mean_share(store.cache[trial.key(store.setup)]["accuracy"], confidence)
            for rows, trial in self.trials.items()
        }
        points = [CapacityPoint(rows=rows, accuracy=each) for rows, each in accuracies.items()]
        return Capacity(points=points, successive=self.successive) if points else None
