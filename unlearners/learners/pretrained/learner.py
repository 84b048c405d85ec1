"""The learner that gives a base a new head, and trains that, adapters too, or everything."""

from collections import OrderedDict
from collections.abc import Mapping
from copy import deepcopy
from functools import partial
from itertools import chain
from typing import Any, ClassVar, Literal

import numpy as np
import torch
from pydantic import ConfigDict, Field, PositiveInt
from torch import Tensor, nn
from torch.utils.data import DataLoader

from unlearners.learners.base import Unusable
from unlearners.learners.pretrained import lora
from unlearners.learners.pretrained.examples import BatchesByLength, numbers
from unlearners.learners.pretrained.front import Front
from unlearners.learners.pretrained.models import AsGiven, Head, Network, Tuned, UnshiftedScaler
from unlearners.learners.sgd import Learner
from unlearners.records import Records
from unlearners.run import Run, torch_seeded
from unlearners.settings import Settings
from unlearners.tasks.regression.scaling import TargetScaler
from unlearners.training.batches import Batches

Trainable = Literal["head", "lora", "all"]

_INITIAL_DEVIATION = 0.02
_FEWEST_BATCHES = 64
"""In one pass."""
_FROM_SCRATCH = "dp_sgd", "newton", "noisy_finetune", "sisa"
_NEED_THE_HEAD = "fisher", "influence", "ssd"


class Lora(Settings):
    rank: PositiveInt = 8
    alpha: PositiveInt = 16
    dropout: float = Field(0.0, ge=0, lt=1)
    targets: list[str] | None = Field(None, min_length=1)
    """The ends of the names of the layers to adapt."""

    def for_peft(self) -> dict[str, Any]:
        return {
            "r": self.rank,
            "lora_alpha": self.alpha,
            "lora_dropout": self.dropout,
            "target_modules": self.targets,
        }


class PretrainedLearner(Learner):
    """`network` is the base's name. A row's only input is its number among `front.examples`."""

    model_config = ConfigDict(arbitrary_types_allowed=True)
    names_our_network: ClassVar[bool] = False

    trainable: Trainable
    lora: Lora | None = None
    truncate: int | None = None
    revision: str | None = None
    base_sha256: str
    front: Front = Field(exclude=True)
    class_names: list[str] | None = Field(exclude=True)

    @property
    def capabilities(self) -> frozenset[str]:
        """With a "frozen_front" only the head trains; a "fine_tuned" base changes too."""
        if self.trainable == "head":
            return super().capabilities | {"frozen_front"}
        return super().capabilities - {"stackable"} | {"fine_tuned"}

    @property
    def libraries(self) -> tuple[str, ...]:
        images = "pillow", "torchvision", *(["timm"] if self.front.base.is_timm else [])
        inputs = ("tokenizers",) if self.front.base.reads_text else images
        return "transformers", *inputs, *(["peft"] if self.lora else [])

    def recipe(self) -> dict[str, Any]:
        settings = super().recipe()
        adapter = settings.pop("lora") or {}
        settings |= {f"lora.{key}": value for key, value in adapter.items()}
        settings["lora.targets"] = ", ".join(adapter.get("targets", ())) or None
        hidden = "augment", "base_sha256"
        return {k: value for k, value in settings.items() if value is not None and k not in hidden}

    def validation_errors(self, shape: tuple[int, ...]) -> list[str]:
        return []

    def batch_size_for(self, rows: int) -> int:
        """A new head learns little in a few dozen steps. BatchNorm needs some images at once."""
        size, least = self.batch_size, 8 if self.front.base.reads_text else 16
        while size > least and rows < _FEWEST_BATCHES * size:
            size //= 2
        return size

    def objections(self, method: str) -> list[str]:
        others = "use retrain, finetune or neggrad_plus"
        if method in _FROM_SCRATCH:
            return [f"it builds a network of its own, which has no pretrained base; {others}"]
        if method == "pruning":
            return [f"it needs the channels of a network that was trained from scratch; {others}"]
        if method in _NEED_THE_HEAD and self.trainable != "head":
            return [f'of a pretrained network it serves only trainable = "head"; {others}']
        return []

    def build(self, records: Records, rng: np.random.Generator) -> nn.Module:
        layers = OrderedDict(records.task.output_layers(records))
        if self.front.network.get_submodule(self.front.head[-1]).bias is None:
            scalers = [name for name, each in layers.items() if isinstance(each, TargetScaler)]
            layers |= {name: UnshiftedScaler(records) for name in scalers}
        after = nn.Sequential(layers)
        self.front.network.to(records.device)
        with torch_seeded(rng, records.device):
            model = self._model(after, records)
            for name, weight in model.trained().items():
                if name.rpartition(".")[0] in self.front.head:
                    weight.normal_(0, _INITIAL_DEVIATION) if weight.dim() > 1 else weight.zero_()
        return model

    def _model(self, after: nn.Module, records: Records) -> Tuned:
        front = self.front
        if self.trainable == "head":
            return Head(front, after, records)
        if self.lora is None:
            return Network(front, after, deepcopy(front.network).requires_grad_())
        network = self.sharing_the_base()
        lora.inject(network, front.head, **self.lora.for_peft())
        for name in front.head:
            network.get_submodule(name).requires_grad_()
        trained = {name for name, each in network.named_parameters() if each.requires_grad}
        # BatchNorm insists on finding its counter in a state that is loaded.
        trained |= {name for name in network.state_dict() if name.endswith("num_batches_tracked")}
        return Network(front, after, network, network.state_dict().keys() - trained)

    def sharing_the_base(self) -> nn.Module:
        """A network with a head of its own, whose other weights must not be changed."""
        base = self.front.network
        own = set(chain(*(base.get_submodule(name).parameters() for name in self.front.head)))
        return deepcopy(base, {id(each): each for each in base.parameters() if each not in own})

    def keeps_its_base(self, model: nn.Module) -> bool:
        """Whether the model differs from the base only where this learner trains."""
        return not isinstance(model, AsGiven)

    def build_network(self, records: Records, rng: np.random.Generator) -> nn.Module:
        raise Unusable(f"{self.network} is pretrained, and cannot be built from scratch")

    async def train(self, records: Records, run: Run) -> nn.Module:
        if self.trainable == "head" and not self.front.stored:
            # Features that were computed in one batch with other rows differ in the last bit.
            rows = numbers(records.all_inputs[records.rows])
            self.front.keep(rows, self.front.computed(rows, records.device))
        return await super().train(records, run)

    def batches(self, records: Records, epochs: int, seed: int) -> Batches:
        lengths = self.front.examples.lengths
        if lengths is None or self.trainable == "head":
            return super().batches(records, epochs, seed)
        lengths = lengths[numbers(records.all_inputs)]
        return BatchesByLength(records, epochs, self.batch_size, False, seed, lengths=lengths)

    def make_loader(self, records: Records, batch_size: int, shuffle: bool) -> Any:
        """Batches of the tokenizer's or the image transform's output, and labels."""
        rows: Any = records.rows.tolist()
        batch = partial(self._batch, records)
        return DataLoader(rows, batch_size, shuffle and len(rows) > 0, collate_fn=batch)

    def _batch(self, records: Records, rows: list[int]) -> tuple[Any, Tensor]:
        inputs = self.front.examples.inputs(numbers(records.all_inputs[rows]))
        labels = records.all_labels[rows]
        return inputs.to(records.device), labels.float() if labels.is_floating_point() else labels

    def unwrap(self, model: nn.Module) -> Any:
        assert isinstance(model, Tuned)
        model.lent[:] = [model.standalone()]
        return model.lent[0]

    def wrap(self, returned: object, model: nn.Module) -> nn.Module:
        """A network that differs from `model` in more than what is trained is kept whole."""
        assert isinstance(model, Tuned)
        lent = model.lent.pop() if model.lent else model.standalone()
        network = self._checked(lent if returned is None else returned)
        adopted, own = deepcopy(model), model.standalone()
        if not _differs_only_in(network, own, model.trained()):
            return AsGiven(self.front, nn.Sequential(), network).eval()
        own.load_state_dict(network.state_dict())
        adopted.rescale(own, inverse=True)
        state = own.state_dict()
        for name, tensor in adopted.trained().items():
            tensor.copy_(state[name])
        return adopted.eval()


def _differs_only_in(network: nn.Module, own: nn.Module, trained: Mapping[str, Tensor]) -> bool:
    def layout(each: nn.Module) -> object:
        layers = [(name, type(layer)) for name, layer in each.named_modules()]
        scales = [layer.scaling for layer in lora.adapters(each).values()]
        return layers, scales, {name: t.shape for name, t in each.state_dict().items()}

    state, frozen = network.state_dict(), own.state_dict()
    return layout(network) == layout(own) and all(
        torch.equal(state[name].to(frozen[name].device), frozen[name])
        for name in frozen.keys() - trained.keys()
    )
