"""Probes turn one model into named arrays. A probe is never told where the model came from."""

from collections.abc import Awaitable, Callable

from torch import nn

from unlearners.probes.evaluation_sets import Arrays, EvaluationSets
from unlearners.probes.fitted import fitted
from unlearners.probes.outputs import outputs
from unlearners.probes.recovery import recovery
from unlearners.probes.weights import weight_statistics
from unlearners.run import Run

Probe = Callable[[nn.Module, EvaluationSets, Run], Awaitable[Arrays]]

PROBES: dict[str, tuple[Probe, ...]] = {
    "outputs": (outputs, fitted),
    "weights": (outputs, fitted, weight_statistics, recovery),
}
"""What the attacker gets, by threat model."""


async def probe(
    model: nn.Module, evaluation: EvaluationSets, threat_model: str, run: Run
) -> Arrays:
    """Leaves the model's weights as they are."""
    arrays: Arrays = {}
    for each in PROBES[threat_model]:
        arrays |= await each(model, evaluation, run)
    return arrays
