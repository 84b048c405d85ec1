"""Weights that a user's network is built with, or that their loop brings in."""

from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.modules.module import register_module_forward_hook
from torch.nn.parameter import is_lazy

from audit.planning.starting_weights.shared_values import agree_up_to_noise, come_from, equal_values
from audit.planning.starting_weights.tally import Tally
from audit.planning.starting_weights.trial_rows import on_few_rows
from unlearners import Records, Run
from unlearners.contents.parts import named_tensors
from unlearners.learners.own_network import OwnLearner
from unlearners.learners.seeding import globally_seeded

_MOST_PASSES = 300
"""Through the network, after which a trial of the loop is cut short."""
_KEPT = "{} (kept from one run to the next)"


class _CutShort(BaseException):
    """No `Exception`, which a user's loop might catch."""


@dataclass
class _Trial:
    """One call of the loop: the parameters of every layer that ran, a teacher's too."""

    first: dict[str, Tensor] = field(default_factory=dict)
    """As each layer first ran."""
    last: dict[str, Tensor] = field(default_factory=dict)


def in_builds(tally: Tally, learner: OwnLearner, records: Records) -> None:
    if learner.builder is None:
        return
    live, copies = [], []
    for seed in (1, 2):
        with tally.watch.call():
            network = learner.build_network(records, np.random.default_rng(seed))
        live.append(named_tensors(network))
        copies.append(_copies(live[-1]))
    tally.names += live[0]
    for name in (name for name in live[0] if name in live[1]):
        one, other = live[0][name], live[1][name]
        learns = one.requires_grad or name.endswith("running_mean")
        pair = copies[0][name], copies[1][name]
        if learns and one.data_ptr() == other.data_ptr():
            tally.undeclared.append(_KEPT.format(name))
        elif _agree_in_part(*pair) or agree_up_to_noise(*pair):
            tally.account_for(name, _is_in_files(tally, *pair))


def in_loop(tally: Tally, learner: OwnLearner, records: Records) -> None:
    """Only equal values count here, since a loop may compute similar ones from its rows."""
    if learner.loop is None:
        return
    built, trials = set(tally.undeclared), []
    for seed in (0, 1):
        trial = on_few_rows(lambda rows, run: _try_loop(tally, learner, rows, run), records, seed)
        if trial is None:
            tally.undeclared.append("learner.train (it failed when it was tried)")
            return
        trials.append(trial)
    one, other = trials
    tally.names += one.last
    for name in (name for name in one.last if name in other.last):
        # A few steps of Adam move a vector of constants to the same values on any data.
        if one.last[name].dim() < 2 or built & {name, _KEPT.format(name)}:
            continue
        starts = [each.first[name] for each in trials if name in each.first]
        ends = one.last[name], other.last[name]
        # Another network may be a trained copy, and training from one start agrees in part.
        share = _are_equal if name.startswith("learner.train.") else _agree_in_part
        if len(starts) == 2 and share(*starts):
            tally.account_for(name, _is_in_files(tally, *starts))
        elif len(starts) == 2 and share(ends[0], starts[1]):
            tally.undeclared.append(_KEPT.format(name))
        elif _are_equal(*ends):
            tally.account_for(name, _is_in_files(tally, *ends))


def _try_loop(tally: Tally, learner: OwnLearner, records: Records, run: Run) -> _Trial:
    assert learner.loop
    network = learner.unwrap(learner.build(records, run.rng))
    own = network.network if learner.scale else network
    names = {layer: name for name, layer in own.named_modules()}
    passes: dict[nn.Module, int] = {}
    trial, returned = _Trial(), None

    def parameters(layer: nn.Module) -> dict[str, Tensor]:
        return _copies(dict(layer.named_parameters(names[layer], recurse=False)))

    def observe(layer: nn.Module, *_: object) -> None:
        if layer not in passes:
            for part in (part for part in layer.modules() if part not in passes):
                names.setdefault(part, f"learner.train.{type(part).__name__}{len(passes)}")
                trial.first |= parameters(part)
                passes[part] = 0
        passes[layer] += 1
        is_outermost = layer is network or network not in passes
        if passes[layer] > _MOST_PASSES and is_outermost:
            raise _CutShort

    loader = learner.make_loader(records, learner.batch_size, True)
    seeded = globally_seeded(run.rng, records.device)
    with seeded, tally.watch.call(), register_module_forward_hook(observe), suppress(_CutShort):
        returned = learner.loop(network.train(), loader)
    for layer in names:
        trial.last |= parameters(layer)
    if isinstance(returned, nn.Module):
        known = {id(each) for layer in names for each in layer.parameters(recurse=False)}
        named = returned.named_parameters("learner.train")
        trial.last |= _copies({name: each for name, each in named if id(each) not in known})
    return trial


def _is_in_files(tally: Tally, first: Tensor, second: Tensor) -> bool:
    if not tally.declared.paths:
        return False
    content = first.flatten().view(torch.uint8).numpy().tobytes
    return come_from(first, second, tally.declared.tensors) or tally.declared.hold([content()])


def _agree_in_part(first: Tensor, second: Tensor) -> bool:
    return len(equal_values(first, second)) > 0


def _are_equal(first: Tensor, second: Tensor) -> bool:
    return torch.equal(first, second) and _agree_in_part(first, second)


def _copies(tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    return {
        name: each.detach().cpu().clone(memory_format=torch.contiguous_format)
        for name, each in tensors.items()
        if not is_lazy(each)
    }
