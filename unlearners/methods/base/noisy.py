"""Methods whose proof rests on Gaussian noise."""

import math
from abc import abstractmethod
from typing import ClassVar, Self

from pydantic import Field, PositiveFloat, PositiveInt

from unlearners.accounting.search import least, rounded_up
from unlearners.guarantee import Guarantee
from unlearners.learners.base import BaseLearner
from unlearners.methods.base.method import Central, settled
from unlearners.methods.base.own_training import OwnTraining
from unlearners.records import Request

_SECRET_NOISE = (
    "The noise stays secret: a released model draws it from the system's entropy. The audit's "
    "own models, whose seeds are recorded, are never released."
)
_REAL_NUMBERS = "The proof is for real numbers and ideal Gaussian noise, not for their rounding."
_CAPACITIES = [digit * 10**power for power in range(6) for digit in (1, 3)]
_SUCCESSIVE_REQUESTS = 5


class Noisy(Central):
    """Its guarantee is computed from the noise in force, never copied from the target."""

    assumptions: ClassVar[tuple[str, ...]]

    epsilon: PositiveFloat | None = None
    """The target; the audit's tolerance by default."""
    delta: float | None = Field(None, ge=1e-12, lt=1)
    """Likewise."""
    noise: PositiveFloat | None = None
    """By default, the least that meets the target."""

    @property
    @abstractmethod
    def accountant(self) -> str: ...

    @abstractmethod
    def spent(self, noise: float, rows: int, total: int) -> float:
        """ε at this noise, for any request of up to `rows` of `total` training rows."""

    def covered(self) -> int | None:
        return None

    def aimed(self, learner: BaseLearner, request: Request) -> Self:
        """With all that the accountant needs, apart from the noise."""
        return self

    def calibrated(
        self, learner: BaseLearner, request: Request, epsilon: float, delta: float
    ) -> Self:
        method = self.filled(epsilon=epsilon, delta=delta)
        target = settled(method.epsilon)
        if not (target > 0 and 1e-12 <= settled(method.delta) < 1):
            raise ValueError(
                f"Gaussian noise cannot reach ε = {target:g}, δ = {method.delta:g}; "
                "use an ε above 0 and a δ of at least 1e-12"
            )
        method = method.aimed(learner, request)
        if method.noise is not None:
            return method
        rows, total = method.covered() or request.total, request.total
        noise = least(lambda noise: rounded_up(method.spent(noise, rows, total)) <= target)
        if math.isinf(noise):
            raise ValueError(f"no noise proves ε = {target:g} with these settings; use a larger ε")
        return method.filled(noise=noise)

    def guarantee(self, learner: BaseLearner, request: Request) -> Guarantee | None:
        if self.request_errors(learner, request):
            return None
        return self._guarantee(self.covered(), request.total)

    def _guarantee(self, rows: int | None, total: int) -> Guarantee | None:
        epsilon = rounded_up(self.spent(settled(self.noise), rows or total, total))
        if not math.isfinite(epsilon):
            return None
        conditions = self.accountant, rows, (*self.assumptions, _SECRET_NOISE, _REAL_NUMBERS)
        return Guarantee(epsilon, settled(self.delta), "empty_request", *conditions)


class Budgeted(Noisy, OwnTraining):
    """Its noise grows with the number of rows that it covers."""

    largest_request: PositiveInt | None = None
    """In rows, over all requests to one trained model; the size of the request by default."""

    def covered(self) -> int:
        return settled(self.largest_request)

    def aimed(self, learner: BaseLearner, request: Request) -> Self:
        return self.filled(largest_request=len(request.forget) or None)

    def request_errors(self, learner: BaseLearner, request: Request) -> list[str]:
        errors, rows = super().request_errors(learner, request), len(request.forget)
        if self.largest_request is None and not rows:
            errors.append("the request is empty; set largest_request to the rows to cover")
        if self.largest_request and rows > self.largest_request:
            errors.append(
                f"the request has {rows:,} rows, more than largest_request = "
                f"{self.largest_request:,}; raise that and train again"
            )
        return errors

    def capacity(
        self, learner: BaseLearner, request: Request, epsilon: float, delta: float
    ) -> list[tuple[int, Self]]:
        sizes = {rows for rows in _CAPACITIES if 10 * rows <= len(request.retain)}
        methods = []
        for rows in sorted(sizes | {len(request.forget) or 1}):
            method = self.model_copy(update={"largest_request": rows, "noise": None})
            methods.append((rows, method.calibrated(learner, request.emptied(), epsilon, delta)))
        return methods

    def successive(self, learner: BaseLearner, request: Request) -> list[Guarantee]:
        size = len(request.forget)
        if not size or self.request_errors(learner, request):
            return []
        sums = range(size, request.total, size)[:_SUCCESSIVE_REQUESTS]
        return [found for rows in sums if (found := self._guarantee(rows, request.total))]
