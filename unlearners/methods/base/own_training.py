"""Methods that train the model themselves, and what their training hands on."""

import hashlib
import json

import numpy as np
import torch
from torch import Tensor, nn

from unlearners.learners.base import BaseLearner
from unlearners.methods.base.method import Central
from unlearners.networks.layers import BoundedScaler
from unlearners.records import Request

PUBLIC = (
    "The validation records (which alone set the scale of the inputs), the columns, the classes "
    "and categories of the rows that stay, the name of a forgotten class, the split and the "
    "settings (which may depend on the number of training rows) are public."
)


class WithAuxiliaryState(nn.Module):
    """A trained model with what its unlearner will need. It is as private as the training data."""

    def __init__(self, model: nn.Module, stored: dict[str, Tensor]) -> None:
        super().__init__()
        self.model = model
        device = next(model.parameters()).device
        for name, tensor in stored.items():
            self.register_buffer(name, tensor.to(device))

    def forward(self, inputs: Tensor) -> Tensor:
        outputs: Tensor = self.model(inputs)
        return outputs


def released(model: nn.Module) -> nn.Module:
    """The model without what training handed on: it has the layers of an unlearned one."""
    return model.model if isinstance(model, WithAuxiliaryState) else model


class OwnTraining(Central):
    """Its proof rests on how the model was trained, so it takes no model but its own."""

    refits_scaler = False

    def validation_errors(
        self, learner: BaseLearner, model: nn.Module, request: Request
    ) -> list[str]:
        errors = super().validation_errors(learner, model, request)
        if learner.unwrap(model) is not model:
            errors.append(
                "it needs a network that takes one tensor of floats, and gives a logit for each "
                "class or a column of predictions; use retrain or finetune"
            )
        return errors

    def request_errors(self, learner: BaseLearner, request: Request) -> list[str]:
        errors, held_out = super().request_errors(learner, request), request.validation
        if held_out is None or len(held_out) < 2:
            errors.append(
                "it scales inputs by validation records, since a scale fitted on training rows "
                f"would void its proof, and there are {len(held_out or ())}; hold out more rows"
            )
        elif (
            held_out.all_inputs is request.retain.all_inputs
            and np.isin(held_out.rows, (request.retain + request.forget).rows).any()
        ):
            errors.append("some validation records are training rows; hold them out of training")
        return errors

    def scaler(self, request: Request) -> nn.Module:
        """One that has seen no training row."""
        if not request.validation:
            raise ValueError("it scales inputs by validation records; give the request some")
        return BoundedScaler(request.validation)

    def output_layers(self, request: Request) -> dict[str, nn.Module]:
        """Likewise."""
        return request.retain.task.output_layers(request.validation) if request.validation else {}

    def with_state(
        self, model: nn.Module, learner: BaseLearner, **stored: Tensor
    ) -> WithAuxiliaryState:
        return WithAuxiliaryState(model, stored | {"settings": self._fingerprint(learner)}).eval()

    def checked_state(self, model: nn.Module, learner: BaseLearner) -> WithAuxiliaryState:
        if not isinstance(model, WithAuxiliaryState) or not torch.equal(
            model.get_buffer("settings").cpu(), self._fingerprint(learner)
        ):
            raise ValueError(
                f"the model was not trained by this learner with {self.training}, so the proof "
                "does not hold for it; train and unlearn with one calibrated method"
            )
        return model

    def _fingerprint(self, learner: BaseLearner) -> Tensor:
        settings = json.dumps([self.training, learner.model_dump()], sort_keys=True)
        return torch.tensor(list(hashlib.sha256(settings.encode()).digest()), dtype=torch.uint8)
