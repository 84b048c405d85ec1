"""Class-discriminative pruning (Wang, Guo, Xie and Qi, WWW 2022)."""

from typing import Literal

import numpy as np
from pydantic import Field
from torch import Tensor, nn

from unlearners.learners.base import BaseLearner
from unlearners.methods.base.fine_tuning import FineTuning
from unlearners.methods.base.search_space import SearchSpace, logarithmic
from unlearners.methods.pruning.client import upload
from unlearners.methods.pruning.layers import prunable_layers
from unlearners.methods.pruning.server import channel_scores, prune_highest
from unlearners.records import Request
from unlearners.run import Run
from unlearners.training.weights import Weights, size_in_bytes


class Pruning(FineTuning):
    """Prunes for one class after another, then fine-tunes once with the pruned channels at zero.

    An empty request prunes nothing and is fine-tuned all the same.
    """

    description = "Removes the channels most particular to the class, then fine-tunes."
    needs = frozenset({"gradients", "classes"})
    default_share = 1 / 4

    ratio: float = Field(0.05, gt=0, lt=1)
    """The share of all channels that is pruned for each class."""
    selection: Literal["tf_idf", "random"] = "tf_idf"
    """Random channels are a control."""

    def search_space(self, learner: BaseLearner) -> SearchSpace:
        return super().search_space(learner) | {"ratio": logarithmic(0.01, 0.5)}

    def validation_errors(
        self, learner: BaseLearner, model: nn.Module, request: Request
    ) -> list[str]:
        errors = super().validation_errors(learner, model, request)
        if request.forget and not request.classes:
            errors.append(
                "pruning removes channels that stand for a whole class, and no channel stands for "
                "single records or clients; forget classes, or use fisher, finetune or retrain"
            )
        if not prunable_layers(model, request.retain):
            errors.append(
                "the network has no convolution or hidden layer to prune; "
                'use network = "mlp" or "cnn"'
            )
        return errors

    async def apply(
        self, model: nn.Module, request: Request, learner: BaseLearner, run: Run
    ) -> nn.Module:
        frozen = self._prune(model, request, learner, run)
        run.show("pruned", model)
        await self.fine_tune(model, request, learner, run, frozen)
        return model

    def _prune(self, model: nn.Module, request: Request, learner: BaseLearner, run: Run) -> Weights:
        prunables = prunable_layers(model, request.retain)
        layers = [prunable.layer for prunable in prunables]
        pruned = [np.zeros(len(layer.get_parameter("weight")), dtype=bool) for layer in layers]
        shares = learner.shares(request.retain + request.forget)
        frozen: dict[str, Tensor] = {}
        for target in request.classes:
            uploads = [upload(model, layers, share) for share in shares]
            scores = channel_scores(uploads, target)
            if self.selection == "random":
                scores = [run.rng.random(len(layer)) for layer in scores]
            pruned = prune_highest(scores, pruned, self.ratio)
            for prunable, channels in zip(prunables, pruned, strict=True):
                frozen |= prunable.silence(channels)
            if target == request.classes[0]:
                run.notes["channel_scores"] = np.concatenate(scores)
                run.notes["channels_pruned"] = np.concatenate(pruned).astype(float)
                run.notes["layer_widths"] = np.array([len(layer) for layer in scores], dtype=float)
            if learner.federated:
                run.rounds += 1
                run.bytes += sum(size_in_bytes(model.state_dict()) + sent.bytes for sent in uploads)
        return frozen
