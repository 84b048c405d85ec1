"""Fisher forgetting (Golatkar, Achille and Soatto, CVPR 2020)."""

import torch
from pydantic import PositiveFloat
from torch import Tensor, nn

from unlearners.federated.server import select
from unlearners.inference import output_layer, trace
from unlearners.learners.base import BaseLearner
from unlearners.methods.base.fine_tuning import FineTuning
from unlearners.methods.base.search_space import SearchSpace, logarithmic
from unlearners.methods.fisher.information import fisher_sums
from unlearners.records import Request
from unlearners.run import Run
from unlearners.training.weights import size_in_bytes


class Fisher(FineTuning):
    """Adds noise where the retained data cares least, and resets forgotten classes' output rows.

    An empty request gets the noise alone. In a federation the Fisher information comes from one
    round's participants.
    """

    description = "Adds noise to the weights that matter least to the retained data."
    needs = frozenset({"gradients", "classes"})
    default_share = 0

    alpha: PositiveFloat = 1e-6
    """The noise's variance is proportional to it."""
    reset_classes: bool = True
    """Switch it off to see what the noise does alone."""

    def validation_errors(
        self, learner: BaseLearner, model: nn.Module, request: Request
    ) -> list[str]:
        errors = super().validation_errors(learner, model, request)
        if self.reset_classes and request.classes:
            last = output_layer(trace(model, request.retain))
            if {len(each) for each in last.parameters()} != {request.retain.classes}:
                errors.append(
                    "it resets a class's row of the last layer, and this network has no such "
                    "row; set reset_classes = false"
                )
        return errors

    def search_space(self, learner: BaseLearner) -> SearchSpace:
        return super().search_space(learner) | {"alpha": logarithmic(1e-8, 1e-3)}

    async def apply(
        self, model: nn.Module, request: Request, learner: BaseLearner, run: Run
    ) -> nn.Module:
        information = _information(model, request, learner, run)
        outputs = set(output_layer(trace(model, request.retain)).parameters())
        for name, parameter in model.named_parameters():
            classes = list(request.classes) if self.reset_classes else []
            self._perturb(parameter, information[name], parameter in outputs, classes, run)
        run.show("noised", model)
        await self.fine_tune(model, request, learner, run)
        return model

    @torch.no_grad()
    def _perturb(
        self, weight: Tensor, information: Tensor, is_output: bool, classes: list[int], run: Run
    ) -> None:
        variance = self.alpha * (1 / (information + 1e-8)).clamp(max=100 if is_output else 1000)
        if weight.dim() > 1:
            variance = variance.mean(1, keepdim=True)
        if is_output:
            weight[classes], variance[classes] = 0, 1e-4
        if is_output or weight.dim() == 1:
            variance = 10 * variance
        weight += variance.sqrt() * run.noise_like(weight)


def _information(
    model: nn.Module, request: Request, learner: BaseLearner, run: Run
) -> dict[str, Tensor]:
    """The participants' sums add up to the sum over their pooled records, which is what we take."""
    records = request.retain
    if learner.federated:
        shares = select(records.by_client, learner.federated.participants, run.rng)
        records = sum(shares[1:], shares[0])
        run.rounds += 1
        run.bytes += 2 * len(shares) * size_in_bytes(model.state_dict())
    return {name: total / len(records) for name, total in fisher_sums(model, records).items()}
