"""Weights that a user's learner did not draw from its seed, and whether they are declared.

Retraining from such weights forgets nothing that they hold. This finds mistakes, not deceit: the
limits are in docs/own-model.md.
"""

import io
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.modules.module import register_module_forward_hook
from torch.nn.parameter import is_lazy

from audit.common.errors import Faults, InputError, listed
from audit.config.settings import LearnerSettings
from audit.jobs.context import Setup
from audit.model_files.receipts import read_receipt
from audit.planning.fitters import FitFunction, Fitter
from audit.planning.starting_weights import fitted_parts
from audit.planning.starting_weights.declared_files import DeclaredFiles
from audit.planning.starting_weights.file_watch import FileWatch, watching_files
from audit.planning.starting_weights.shared_values import agree_up_to_noise, come_from, equal_values
from reports.findings import StartingWeights
from unlearners import Records, Run, complete
from unlearners.learners.estimator import EstimatorLearner
from unlearners.learners.own_network import OwnLearner
from unlearners.learners.seeding import globally_seeded

T = TypeVar("T")

_TRIAL_ROWS = 17, 23
"""Of the two trials. Different primes, so that shares which a loop computes from them differ."""
_MOST_PASSES = 300
"""Through the network, after which a trial of the loop is cut short."""
_KEPT = "{} (kept from one run to the next)"


@dataclass(frozen=True)
class Inspection:
    weights: StartingWeights
    reloads_a_file: bool = False
    """Whether every run writes one path and reads it again, so that runs must not overlap."""


def inspect_learner(settings: LearnerSettings, setup: Setup, base: Path) -> Inspection:
    """Builds twice, and tries any code that trains on a few rows. Files are left as they were."""
    learner = setup.learner
    if "stackable" in learner.capabilities:
        return Inspection(StartingWeights())
    declared = DeclaredFiles.of(settings.starts_from, base)
    _refuse_known_models(declared, setup)
    with watching_files() as watch, _quiet():
        search = _Search(declared, settings.fixed, watch)
        if isinstance(learner, OwnLearner):
            search.in_builds(learner, setup.request.retain)
            search.in_loop(learner, setup.request.retain)
        elif isinstance(fitter := getattr(learner, "fit_one", None), Fitter):
            search.in_estimator(fitter, setup)
        elif isinstance(fitter, FitFunction):
            search.in_fit(setup)
    Faults(
        f"learner.fixed: nothing is named {pattern!r}; remove it, or choose from "
        f"{listed(search.undeclared or search.names) or 'no names'}"
        for pattern in settings.fixed
        if not any(_matches(name, pattern) for name in search.names)
    ).raise_any()
    files = sorted(_shown(path, base) for path in watch.read if path not in declared)
    undeclared = list(dict.fromkeys(search.undeclared + files))
    fixed = list(dict.fromkeys(search.fixed))
    weights = StartingWeights(files=declared.sha256, fixed=fixed, undeclared=undeclared)
    return Inspection(weights, max(watch.reloaded.values(), default=0) > 1)


def _refuse_known_models(declared: DeclaredFiles, setup: Setup) -> None:
    for name, path in declared.paths.items():
        receipt = read_receipt(path)
        if receipt and receipt.is_of(declared.sha256[name], setup):
            raise InputError(
                f"learner.starts_from: the receipt of {name} shows that it was made from this "
                "data; start from weights that never saw the requested people"
            )


class _CutShort(BaseException):
    """No `Exception`, which a user's loop might catch."""


@dataclass
class _Trial:
    """One call of the loop: the parameters of every layer that ran, a teacher's too."""

    first: dict[str, Tensor] = field(default_factory=dict)
    """As each layer first ran."""
    last: dict[str, Tensor] = field(default_factory=dict)


@dataclass
class _Search:
    declared: DeclaredFiles
    patterns: list[str]
    watch: FileWatch
    names: list[str] = field(default_factory=list)
    fixed: list[str] = field(default_factory=list)
    undeclared: list[str] = field(default_factory=list)

    def in_builds(self, learner: OwnLearner, records: Records) -> None:
        if learner.builder is None:
            return
        live, copies = [], []
        for seed in (1, 2):
            with self.watch.call():
                network = learner.build_network(records, np.random.default_rng(seed))
            live.append(_tensors(network))
            copies.append(_copies(live[-1]))
        self.names += live[0]
        for name in (name for name in live[0] if name in live[1]):
            one, other = live[0][name], live[1][name]
            learns = one.requires_grad or name.endswith("running_mean")
            pair = copies[0][name], copies[1][name]
            if learns and one.data_ptr() == other.data_ptr():
                self.undeclared.append(_KEPT.format(name))
            elif _agree_in_part(*pair) or agree_up_to_noise(*pair):
                self._account_for(name, self._is_in_files(*pair))

    def in_loop(self, learner: OwnLearner, records: Records) -> None:
        """Only equal values count here, since a loop may compute similar ones from its rows."""
        if learner.loop is None:
            return
        built, trials = set(self.undeclared), []
        for seed in (0, 1):
            trial = _on_few_rows(
                lambda rows, run: self._try_loop(learner, rows, run), records, seed
            )
            if trial is None:
                self.undeclared.append("learner.train (it failed when it was tried)")
                return
            trials.append(trial)
        one, other = trials
        self.names += one.last
        for name in (name for name in one.last if name in other.last):
            # A few steps of Adam move a vector of constants to the same values on any data.
            if one.last[name].dim() < 2 or built & {name, _KEPT.format(name)}:
                continue
            starts = [each.first[name] for each in trials if name in each.first]
            ends = one.last[name], other.last[name]
            # Another network may be a trained copy, and training from one start agrees in part.
            share = _are_equal if name.startswith("learner.train.") else _agree_in_part
            if len(starts) == 2 and share(*starts):
                self._account_for(name, self._is_in_files(*starts))
            elif len(starts) == 2 and share(ends[0], starts[1]):
                self.undeclared.append(_KEPT.format(name))
            elif _are_equal(*ends):
                self._account_for(name, self._is_in_files(*ends))

    def in_estimator(self, fitter: Fitter, setup: Setup) -> None:
        with self.watch.call():
            estimator = fitter.estimator()
        has_read_declared = any(path in self.declared for path in self.watch.read)
        parts = list(fitted_parts.parts_of(estimator, type(estimator).__name__, {}))
        for name, part in parts:
            self.names.append(name)
            if path := fitted_parts.named_model_file(part):
                self.watch.read.add(path)
            elif fitted_parts.is_fitted(part):
                arrays = fitted_parts.arrays_of(part)
                self._account_for(name, self.declared.hold(arrays) if arrays else has_read_declared)
        if any(fitted_parts.is_users_code(part) for _, part in parts):
            self.in_fit(setup, "estimator")

    def in_fit(self, setup: Setup, key: str = "fit") -> None:
        learner = setup.learner
        assert isinstance(learner, EstimatorLearner)
        few = learner.model_copy(update={"source": None})  # Or it adds the held-out rows.

        def fit(records: Records, run: Run) -> nn.Module:
            with self.watch.call():
                return complete([few.train(records, run)])[0]

        if _on_few_rows(fit, setup.request.retain, 0) is None:
            self.undeclared.append(f"learner.{key} (it failed when it was tried)")

    def _try_loop(self, learner: OwnLearner, records: Records, run: Run) -> _Trial:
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
        with seeded, self.watch.call(), register_module_forward_hook(observe), suppress(_CutShort):
            returned = learner.loop(network.train(), loader)
        for layer in names:
            trial.last |= parameters(layer)
        if isinstance(returned, nn.Module):
            known = {id(each) for layer in names for each in layer.parameters(recurse=False)}
            named = returned.named_parameters("learner.train")
            trial.last |= _copies({name: each for name, each in named if id(each) not in known})
        return trial

    def _is_in_files(self, first: Tensor, second: Tensor) -> bool:
        if not self.declared.paths:
            return False
        content = first.flatten().view(torch.uint8).numpy().tobytes
        return come_from(first, second, self.declared.tensors) or self.declared.hold([content()])

    def _account_for(self, name: str, is_in_files: bool) -> None:
        if not is_in_files:
            is_fixed = any(_matches(name, pattern) for pattern in self.patterns)
            (self.fixed if is_fixed else self.undeclared).append(name)


def _on_few_rows(attempt: Callable[[Records, Run], T], records: Records, seed: int) -> T | None:
    """On more rows, where the code needs them. A fault of its own is reported when it trains."""
    rng = np.random.default_rng(seed + 1)
    for rows in (_TRIAL_ROWS[seed], 512 + seed, len(records)):
        with suppress(InputError):
            return attempt(records[np.sort(rng.permutation(len(records))[:rows])], Run(rng))
        if rows >= len(records):
            break
    return None


def _agree_in_part(first: Tensor, second: Tensor) -> bool:
    return len(equal_values(first, second)) > 0


def _are_equal(first: Tensor, second: Tensor) -> bool:
    return torch.equal(first, second) and _agree_in_part(first, second)


def _tensors(network: nn.Module) -> dict[str, Tensor]:
    """Parameters, buffers, and tensors that are plain attributes."""
    plain = {
        f"{prefix}.{name}".lstrip("."): value
        for prefix, layer in network.named_modules()
        for name, value in vars(layer).items()
        if isinstance(value, Tensor) and value.grad_fn is None
    }
    tensors = plain | dict(network.named_parameters()) | dict(network.named_buffers())
    return {
        name: each
        for name, each in tensors.items()
        if not is_lazy(each) and each.layout == torch.strided and each.numel()
    }


def _copies(tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    return {
        name: each.detach().cpu().clone(memory_format=torch.contiguous_format)
        for name, each in tensors.items()
        if not is_lazy(each)
    }


def _matches(name: str, pattern: str) -> bool:
    """Behind our scaler, a model file has the network's weights under `network.`."""
    return fnmatchcase(name, pattern) or fnmatchcase(f"network.{name}", pattern)


def _shown(path: Path, base: Path) -> str:
    return str(path.relative_to(base.resolve()) if path.is_relative_to(base.resolve()) else path)


@contextmanager
def _quiet() -> Iterator[None]:
    """What a loop prints about a trial would be taken for real training."""
    sink = io.StringIO()
    with redirect_stdout(sink), redirect_stderr(sink), warnings.catch_warnings(action="ignore"):
        yield
