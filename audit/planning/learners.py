"""The learner that an audit file describes: ours, the user's network or loop, or an estimator."""

from dataclasses import dataclass
from importlib.util import find_spec
from inspect import Parameter, signature
from typing import Any

import numpy as np

from audit.common.errors import Faults, InputError
from audit.common.hashing import digest
from audit.config.audit_file import validated
from audit.config.settings import LearnerSettings
from audit.data.dataset import Dataset
from audit.data.split import Split
from audit.planning import pretrained
from audit.planning.fitters import FitFunction, Fitter, class_values, estimator_class, source_of
from audit.planning.starting_weights.declared_files import DeclaredFiles
from audit.user_code.loading import CodeFinder, UserCode
from unlearners import BaseLearner, Learner
from unlearners.contents.parts import parts
from unlearners.learners.base import Recipe
from unlearners.learners.boosters import LIBRARIES, library_of
from unlearners.learners.estimator import EstimatorLearner
from unlearners.learners.fit_afresh import stops_early
from unlearners.learners.own_network import OwnLearner

_DECLARATIONS = "starts_from", "fixed", "self_contained"


def make_learner(
    settings: LearnerSettings, data: Dataset, find: CodeFinder, split: Split | None, for_file: bool
) -> BaseLearner | None:
    """By the first setting of `_MAKERS` that is given. None if it needs a split, and has none."""
    if settings.reads_table:
        return _estimator(settings, data, find, split, for_file) if split else None
    make = next(each for key, each in _MAKERS.items() if getattr(settings, key) is not None)
    return make(settings, data, find)


def _network(settings: LearnerSettings, data: Dataset, find: CodeFinder) -> BaseLearner:
    if settings.probabilities is not None and data.classes is None:
        raise InputError(f"learner.probabilities does not apply to {data.task.name}; remove it")
    recipe = {name: getattr(settings, name) for name in Recipe.model_fields}
    network = settings.network
    is_ours = isinstance(network, str) and ":" not in network
    if is_ours and settings.train is None and not data.signature:
        _refuse_all_but(settings, "a built-in network", *Recipe.model_fields, "network")
        return validated(Learner, recipe | {"network": network}, "learner")
    own = "network", "train", "scale", "probabilities", "output", *_DECLARATIONS
    _refuse_all_but(settings, "a network", *Recipe.model_fields, *own)
    builder = None if is_ours else find(network)
    loop = None if settings.train is None else find(settings.train)
    scale = is_ours if settings.scale is None else settings.scale
    if not scale and np.isnan(data.inputs).any():
        raise InputError(
            f"{data.name} has missing values, which a network cannot take; set learner.scale = true"
        )
    code = digest([(each.name, each.sha256) for each in (builder, loop) if each])
    return OwnLearner(
        **recipe,
        network=builder.name if builder else str(network),
        builder=_Builder(builder) if builder else None,
        loop=loop,
        scale=scale,
        probabilities=settings.probabilities,
        signature=data.signature,
        output=settings.output,
        code=_with_declared(code, settings, find),
    )


def _with_declared(code: str, settings: LearnerSettings, find: CodeFinder) -> str:
    declared = DeclaredFiles.of(settings.starts_from, find.base)
    files = declared.sha256
    find.starts_from.update({path: files[name] for name, path in declared.paths.items()})
    return digest(code, files) if files else code


def _refuse_all_but(settings: LearnerSettings, what: str, *keys: str) -> None:
    others = sorted(settings.model_fields_set - set(keys))
    Faults(f"learner.{key} does not apply to {what}; remove it" for key in others).raise_any()


@dataclass(frozen=True)
class _Builder:
    """Calls `build()`, or `build(shape, classes)` where it needs arguments."""

    code: UserCode

    def __call__(self, shape: tuple[int, ...], classes: int) -> Any:
        with self.code.blamed():
            given = signature(self.code.load()).parameters.values()
        needed = [p for p in given if p.default is Parameter.empty and "VAR" not in p.kind.name]
        return self.code(shape, classes) if needed else self.code()


def _estimator(
    settings: LearnerSettings, data: Dataset, find: CodeFinder, split: Split, for_file: bool
) -> BaseLearner:
    """The learner for `learner.estimator` or `learner.fit`."""
    is_function, reference = settings.fit is not None, settings.estimator
    what, key = ("learner.fit", "fit") if is_function else ("an estimator", "estimator")
    _refuse_all_but(settings, what, key, "parameters", *_DECLARATIONS)
    fitter: FitFunction | Fitter
    if is_function:
        fitter = FitFunction(find(settings.fit), settings.parameters)
        validates = fitter.asks_for_validation
    else:
        if isinstance(reference, str) and ":" not in reference:
            code = UserCode(reference, digest(reference), given=estimator_class(reference))
        else:
            code = find(reference)
        codes = data.written.codes if data.written else frozenset()
        fitter = Fitter(code, settings.parameters, data.task.estimator_type, codes)
        validates = stops_early(fitter.estimator())
    source, retained = source_of(data, split, is_function, for_file), split.train[~split.forgotten]
    recipe = {name: _plain(value) for name, value in settings.parameters.items()}
    if len(source.unsplit):
        recipe["rows"] = "all, so that test rows may have been trained on"
    code_sha256 = digest(fitter.code.sha256, source.beside(retained, validates))
    return EstimatorLearner(
        network=fitter.code.name,
        fit_one=fitter,
        table=data.table,
        classes=class_values(data, retained),
        retained_classes=tuple(np.unique(data.targets[retained])) if data.classes else None,
        types=data.types,
        source=source,
        asks_for_validation=validates,
        settings=recipe,
        code=_with_declared(code_sha256, settings, find),
        packages=tuple(each for each in LIBRARIES if find_spec(each) and _uses(fitter, each)),
    )


def _uses(fitter: FitFunction | Fitter, library: str) -> bool:
    """A function in memory may use any library."""
    if isinstance(fitter, Fitter):
        return any(library_of(part) == library for part in parts(fitter.estimator()))
    return fitter.code.path is None or library in fitter.code.snapshot.names


def _pretrained(settings: LearnerSettings, data: Dataset, find: CodeFinder) -> BaseLearner:
    _refuse_all_but(settings, "a pretrained network", *pretrained.KEYS)
    return pretrained.make(settings, data, find)


_MAKERS = {"pretrained": _pretrained, "network": _network}


def _plain(value: object) -> object:
    return value if isinstance(value, str | int | float) else repr(value)
