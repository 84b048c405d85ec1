"""A learner with the user's own network, training loop or both."""

from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from pydantic import Field, PrivateAttr
from scipy.special import softmax
from torch import Tensor, nn

from unlearners.inference import logits
from unlearners.learners.adapters import LARGEST_INTEGER, OutputKey, Signature, Wrapper, adapted
from unlearners.learners.base import Unusable
from unlearners.learners.loaders import Loader
from unlearners.learners.output_kinds import Kind, kind_of_outputs
from unlearners.learners.seeding import globally_seeded
from unlearners.learners.sgd import Learner
from unlearners.networks.batch_norm import allow_single_rows
from unlearners.records import Records
from unlearners.run import Run, torch_seeded

_LEAST_PROBABILITY = 1e-12
_SAMPLE_ROWS = 8


def load_optimisers() -> None:
    """A process's first optimiser takes seconds to import torch's compiler."""
    parameter = torch.zeros(1, requires_grad=True)
    torch.optim.SGD([parameter]).step()


class AsLogits(Wrapper):
    """Reads one logit, or probabilities, as a logit for each class."""

    def __init__(self, inner: nn.Module, probabilities: bool, in_training: bool) -> None:
        """Some networks give logits in training mode, and probabilities only in evaluation."""
        super().__init__(inner)
        self.probabilities, self.in_training = probabilities, in_training

    def forward(self, inputs: Tensor) -> Tensor:
        outputs: Tensor = self.inner(inputs).reshape(len(inputs), -1)
        probabilities = self.in_training if self.inner.training else self.probabilities
        if outputs.shape[1] == 1:
            other = 1 - outputs if probabilities else torch.zeros_like(outputs)
            outputs = torch.cat([other, outputs], dim=1)
        return outputs.clamp(min=_LEAST_PROBABILITY).log() if probabilities else outputs


class AsColumn(Wrapper):
    """Reads predictions [records] as [records, 1]."""

    def forward(self, inputs: Tensor) -> Tensor:
        outputs: Tensor = self.inner(inputs)
        return outputs.reshape(len(inputs), -1)


@torch.no_grad()
def _as_column(network: nn.Module, inputs: Tensor) -> nn.Module:
    return network if network.eval()(inputs).dim() == 2 else AsColumn(network).eval()


class OwnLearner(Learner):
    """The settings of SGD apply wherever we train: without `loop`, and in built-in methods."""

    abilities = frozenset({"gradients", "storable"})
    names_our_network = False

    builder: Callable[[tuple[int, ...], int], nn.Module] | None = Field(None, exclude=True)
    """Makes the network from the shape of one input and the number of classes."""
    loop: Callable[..., nn.Module | None] | None = Field(None, exclude=True)
    """`loop(net, loader)` trains the net in place, or returns a trained one."""
    scale: bool = False
    """Whether our scaler stands in front of the network."""
    probabilities: bool | None = None
    """Whether the network gives probabilities. By default its outputs tell."""
    code: str = ""
    """Stands for the functions in a cache key."""
    signature: Signature | None = Field(None, exclude_if=lambda given: given is None)
    """The network's inputs, where the data names them."""
    output: OutputKey | None = Field(None, exclude_if=lambda given: given is None)
    """Where the predictions are, among several outputs. By default their shapes tell."""

    _takes: Signature | None = PrivateAttr(None)
    """`signature`, or else the form of its one input on which the network was found to run."""
    _width: int = PrivateAttr(1)
    _gives_logits: bool = PrivateAttr(True)
    _sample: NDArray[np.float32] | None = PrivateAttr(None)
    """Inputs from the last build, on which to try a model that the user's code gives back."""

    def validation_errors(self, shape: tuple[int, ...]) -> list[str]:
        errors = super().validation_errors(shape)
        if self.loop and self.federated:
            errors.append("train runs on all rows at once; remove it, or learner.federated")
        if self.signature and self.builder is None:
            errors.append("the data has several or named inputs; give your own network for them")
        elif self.signature and self.scale:
            errors.append("scale = true needs one input of floats; scale within the network")
        return errors

    def batch_size_for(self, rows: int) -> int:
        return self.batch_size if self.loop else super().batch_size_for(rows)

    def recipe(self) -> dict[str, Any]:
        settings = {"batch_size": self.batch_size} if self.loop else super().recipe()
        hidden = "code", "signature"
        return {k: value for k, value in settings.items() if value is not None and k not in hidden}

    def build(self, records: Records, rng: np.random.Generator) -> nn.Module:
        model = super().build(records, rng) if self.scale else self.build_network(records, rng)
        # Of the whole data set, so that both worlds decide alike.
        first = np.arange(min(_SAMPLE_ROWS, len(records.all_labels)))
        self._sample, self._width = records.inputs_at(first).cpu().numpy(), records.classes
        model, inputs = model.to(records.device), torch.tensor(self._sample, device=records.device)
        self._gives_logits = "classes" in records.task.capabilities
        with torch_seeded(rng.spawn(1)[0], records.device):  # For lazy layers.
            model = self._adapted(model, inputs, records)
            if not self._gives_logits:
                return _as_column(model, inputs)
            kind = kind_of_outputs(model, inputs)
        if kind in ("logits", "probabilities") and self.probabilities == (kind == "logits"):
            raise Unusable(
                f"learner.probabilities = {str(self.probabilities).lower()}, but the network "
                f"gives {kind}; remove the setting"
            )
        return self._readable(model, inputs, kind)

    def build_network(self, records: Records, rng: np.random.Generator) -> nn.Module:
        if self.builder is None:
            return super().build_network(records, rng)
        with globally_seeded(rng, records.device):
            network = self._checked(self.builder(records.shape, records.classes))
        for name, each in network.named_buffers():
            if each.layout != torch.strided:
                raise Unusable(
                    f"the buffer {name} is sparse, and we store only dense tensors; keep its "
                    "indices and values as two buffers, and join them in forward"
                )
        return network

    async def train(self, records: Records, run: Run) -> nn.Module:
        if self.loop is None:
            return await super().train(records, run)
        model, loader = (
            self.build(records, run.rng),
            self.make_loader(records, self.batch_size, True),
        )
        built_as = _reading(model)
        with globally_seeded(run.rng, records.device), allow_single_rows(model):
            returned = self.loop(self.unwrap(model).train(), loader)
        # A loop often returns its losses. Only a model replaces the one that it was given.
        model = self.wrap(returned if isinstance(returned, nn.Module) else None, model).eval()
        return model if _reading(model) == built_as else self._as_built(model, records, run)

    def unwrap(self, model: nn.Module) -> Any:
        return self.unwrap(model.inner) if isinstance(model, Wrapper) else model

    def make_loader(self, records: Records, batch_size: int, shuffle: bool) -> Any:
        return Loader(records, batch_size, shuffle, self.signature or self._takes)

    def wrap(self, returned: object, model: nn.Module) -> nn.Module:
        """The user's code may have added a softmax or taken one away, so it is tried again."""
        network = super().wrap(returned, self.unwrap(model))
        if self._sample is None:
            raise RuntimeError("a model was taken back before this learner had built one")
        device = next(chain(network.parameters(), network.buffers()), torch.zeros(())).device
        inputs = torch.tensor(self._sample, device=device)
        try:
            network = adapted(network, self._takes, inputs, self._width, self.output)
            if not self._gives_logits:
                return _as_column(network, inputs)
            kind = kind_of_outputs(network, inputs)
        except Exception as error:  # The user's own forward.
            raise Unusable(f"the model that your function gave cannot run: {error!r}") from error
        if kind == "unknown" and isinstance(model, AsLogits):
            return AsLogits(network, model.probabilities, model.in_training)
        return self._readable(network, inputs, "logits" if kind == "unknown" else kind)

    def _adapted(self, network: nn.Module, inputs: Tensor, records: Records) -> nn.Module:
        """A network that cannot run on the inputs as they are is tried on their other forms."""
        self._takes = self.signature or self._takes
        try:
            return adapted(network, self._takes, inputs, self._width, self.output)
        except Unusable:
            raise
        except Exception:  # The user's own forward.
            for takes in () if self._takes else _other_forms(records, inputs, self.scale):
                try:
                    model = adapted(network, takes, inputs, self._width, self.output)
                except Unusable:
                    raise
                except (RuntimeError, ValueError, AssertionError):
                    continue
                except IndexError:
                    self._takes = takes  # It takes integers, but not these.
                    raise
                self._takes = takes
                return model
            raise

    def _readable(self, network: nn.Module, inputs: Tensor, kind: Kind) -> nn.Module:
        if kind == "unknown" and self.probabilities is None:
            raise Unusable(
                "the network's outputs could be logits, probabilities or their logarithms; set "
                "learner.probabilities to true for probabilities, or to false for logits"
            )
        probabilities = kind == "probabilities" or (
            kind != "logits" and self.probabilities is not False
        )
        in_training = probabilities and kind_of_outputs(network, inputs, True) != "logits"
        with torch.no_grad():
            has_one_output = network(inputs).numel() == len(inputs)
        if probabilities or has_one_output:
            return AsLogits(network, probabilities, in_training).eval()
        return network

    def _as_built(self, trained: nn.Module, records: Records, run: Run) -> nn.Module:
        """Models are stored as weights, so a softmax that the loop adds or drops is left out."""
        model, sample = self.build(records, run.rng), records[:_SAMPLE_ROWS]
        ours, theirs = (self.unwrap(each).state_dict() for each in (model, trained))
        if [each.shape for each in ours.values()] == [each.shape for each in theirs.values()]:
            self.unwrap(model).load_state_dict(dict(zip(ours, theirs.values(), strict=True)))
            answers = (softmax(logits(each, sample), axis=1) for each in (model, trained))
            if np.allclose(next(answers), next(answers), atol=1e-4, equal_nan=True):
                return model
        raise Unusable(
            "learner.train gave another network than learner.network, with another kind of "
            "output; have both give logits, or both probabilities"
        )


def _other_forms(records: Records, sample: Tensor, is_scaled: bool) -> Iterator[Signature]:
    """As a sequence, to which reading gave one channel as to an image; and as integers."""
    shapes = [records.shape]
    if len(records.shape) == 3 and records.shape[0] == 1:
        shapes.append(records.shape[1:])
        yield Signature.single(shapes[1], False)
    values = sample if records.source else records.all_inputs
    if not is_scaled and ((values % 1 == 0) & (values.float().abs() < LARGEST_INTEGER)).all():
        yield from (Signature.single(shape, True) for shape in shapes)


def _reading(model: nn.Module) -> bool | None:
    return model.probabilities if isinstance(model, AsLogits) else None
