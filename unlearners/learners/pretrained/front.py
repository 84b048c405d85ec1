"""A base with its head told apart, and what the frozen part in front of that gives for each row."""

from collections.abc import Mapping
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn

from unlearners.inference import observed
from unlearners.learners.base import Unusable
from unlearners.learners.pretrained.base import Base
from unlearners.learners.pretrained.examples import Examples, Rows

_ACTIVATIONS = nn.Identity, nn.ReLU, nn.Tanh, nn.GELU


def answers(network: nn.Module, inputs: Any, device: torch.device) -> Tensor:
    inputs = inputs.to(device)
    with observed(_last_attention(network), lambda _, __, output: output[:, :1]):
        outputs = network(**inputs) if isinstance(inputs, Mapping) else network(inputs)
    logits: Tensor = getattr(outputs, "logits", outputs)
    return logits


def _last_attention(network: Any) -> list[nn.Module]:
    """Where tokens meet for the last time, if the head then reads only the first.

    Dropping the others there changes no answer, and saves a ninth of a six-layer encoder.
    """
    kind = type(network).__name__.removesuffix("ForSequenceClassification")
    if kind in ("Bert", "Roberta", "XLMRoberta"):
        return [network.base_model.encoder.layer[-1].attention.output]
    return [network.base_model.transformer.layer[-1].sa_layer_norm] if kind == "DistilBert" else []


class Front:
    """All models of a learner share it, and so do their copies. Each process loads its own."""

    def __init__(self, base: Base, examples: Examples, outputs: int) -> None:
        self.base, self.examples, self.outputs = base, examples, outputs
        self.stored: set[str] = set()
        """The keys of the features that came from an audit's cache."""
        self._is_known = np.zeros(len(examples), dtype=bool)
        self._features: Tensor | None = None

    def __deepcopy__(self, memo: dict[int, object]) -> Self:
        return self

    def __reduce__(self) -> tuple[object, ...]:
        return Front, (self.base, self.examples, self.outputs)

    @cached_property
    def _loaded(self) -> tuple[nn.Module, set[str]]:
        network, new = self.base.network(self.outputs)
        return network.requires_grad_(False), new

    @property
    def network(self) -> nn.Module:
        """The base as it was loaded. Its head means nothing, and nothing may change it."""
        return self._loaded[0]

    @cached_property
    def head(self) -> list[str]:
        """The linear layers that the base has no weights for, and the last, in running order."""
        named = self.network.named_modules()
        linear: dict[nn.Module, str] = {m: name for name, m in named if isinstance(m, nn.Linear)}
        ran = [linear[layer] for layer in self._seen(list(linear))[0]]
        if not ran or self.network.get_submodule(ran[-1]).out_features != self.outputs:
            raise Unusable("its last layer is not linear; choose another model")
        new = {name.rpartition(".")[0] for name in self._loaded[1]}
        if lacking := sorted(new - set(ran)):
            raise Unusable(
                f"its files have no weights that fit {lacking[0]}, so they are not of the network "
                "that config.json describes; save it again"
            )
        return [name for name in ran if name in new or name == ran[-1]]

    @cached_property
    def activations(self) -> list[type[nn.Module]]:
        """Between the head's layers, as an example shows them."""
        seen, logits = self._seen([self.network.get_submodule(name) for name in self.head])
        found = [
            next((kind for kind in _ACTIVATIONS if _are_close(kind()(output), given)), None)
            for (_, output), (given, _) in pairwise([*seen.values(), (logits, logits)])
        ]
        if None in found or found[-1] is not nn.Identity:
            raise Unusable('its head cannot be trained apart; use trainable = "lora" or "all"')
        return [kind for kind in found[:-1] if kind]

    @torch.no_grad()
    def _seen(
        self, layers: list[nn.Module], rows: Rows | None = None
    ) -> tuple[dict[nn.Module, tuple[Tensor, Tensor]], Tensor]:
        """Each layer's input and output, and the logits. A decoder answers at its last token."""
        seen: dict[nn.Module, tuple[Tensor, Tensor]] = {}

        def keep(layer: nn.Module, given: Tensor, output: Tensor) -> None:
            seen[layer] = (given[:, -1], output[:, -1]) if given.dim() == 3 else (given, output)

        inputs = self.examples.inputs(np.zeros(1, np.int64) if rows is None else rows)
        with observed(layers, keep):
            return seen, answers(self.network, inputs, next(self.network.parameters()).device)

    def computed(self, rows: Rows, device: torch.device) -> Tensor:
        """What the head reads of these rows. To the last bit, it depends on no other row."""
        first = self.network.to(device).get_submodule(self.head[0])
        groups = self.examples.groups(rows, training=False)
        parts = [self._seen([first], rows[group])[0][first][0].clone() for group in groups]
        return torch.cat(parts)[np.argsort(np.concatenate(groups))]

    def keep(self, rows: Rows, features: Tensor) -> None:
        if self._features is None:
            self._features = features.new_full((len(self.examples), features.shape[1]), torch.nan)
        self._features[rows], self._is_known[rows] = features, True

    def fill(self, rows: Rows, device: torch.device) -> None:
        if len(missing := np.unique(rows[~self._is_known[rows]])):
            self.keep(missing, self.computed(missing, device))

    def features(self, inputs: Tensor) -> Tensor:
        """Of rows that were filled or kept."""
        assert self._features is not None
        return nn.functional.embedding(inputs[:, 0].long(), self._features)


def _are_close(first: Tensor, second: Tensor) -> bool:
    return first.shape == second.shape and torch.allclose(first, second, rtol=1e-6, atol=0)
