"""The learner that an audit file describes: ours, the user's network or loop, or an estimator."""

from dataclasses import dataclass
from importlib import import_module
from inspect import Parameter, signature
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from audit.common.errors import Faults, InputError
from audit.common.hashing import digest
from audit.config.audit_file import validated
from audit.config.settings import LearnerSettings
from audit.data.dataset import Dataset
from audit.planning.starting_weights.declared_files import DeclaredFiles
from audit.user_code.loading import CodeFinder, UserCode
from unlearners import BaseLearner, Learner
from unlearners.learners.base import Recipe
from unlearners.learners.estimator import EstimatorLearner, fit_afresh
from unlearners.learners.own_network import OwnLearner

_DECLARATIONS = "starts_from", "fixed"


def make_learner(settings: LearnerSettings, data: Dataset, find: CodeFinder) -> BaseLearner:
    """By the first setting of `_MAKERS` that is given."""
    make = next(each for key, each in _MAKERS.items() if getattr(settings, key) is not None)
    return make(settings, data, find)


def _network(settings: LearnerSettings, data: Dataset, find: CodeFinder) -> BaseLearner:
    if settings.probabilities is not None and data.classes is None:
        raise InputError(f"learner.probabilities does not apply to {data.task.name}; remove it")
    recipe = {name: getattr(settings, name) for name in Recipe.model_fields}
    network = settings.network
    is_ours = isinstance(network, str) and ":" not in network
    if is_ours and settings.train is None:
        _refuse_all_but(settings, "a built-in network", *Recipe.model_fields, "network")
        return validated(Learner, recipe | {"network": network}, "learner")
    own = "network", "train", "scale", "probabilities", *_DECLARATIONS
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


def _estimator(settings: LearnerSettings, data: Dataset, find: CodeFinder) -> BaseLearner:
    _refuse_all_but(settings, "an estimator", "estimator", "parameters", *_DECLARATIONS)
    reference = settings.estimator
    if isinstance(reference, str) and ":" not in reference:
        code = UserCode(reference, digest(reference), given=_scikit_learn_class(reference))
    else:
        code = find(reference)
    fitter = Fitter(code, settings.parameters, data.task.estimator_type)
    fitter.estimator()
    parameters = {name: _plain(value) for name, value in settings.parameters.items()}
    return EstimatorLearner(
        network=code.name,
        fit_one=fitter,
        table=data.table,
        classes=_class_values(data.classes.names) if data.classes else None,
        settings=parameters,
        code=_with_declared(code.sha256, settings, find),
    )


_MAKERS = {"estimator": _estimator, "network": _network}


def _class_values(names: list[str]) -> NDArray[Any]:
    numbers = pd.to_numeric(pd.Series(names), errors="coerce")
    return (pd.Series(names) if numbers.isna().any() else numbers).to_numpy()


def _plain(value: object) -> object:
    return value if isinstance(value, str | int | float) else repr(value)


def _scikit_learn_class(reference: str) -> Any:
    module, _, name = reference.rpartition(".")
    try:
        if reference.startswith("sklearn."):
            return getattr(import_module(module), name)
    except (ImportError, AttributeError):
        pass
    raise InputError(
        f"learner.estimator = {reference!r} is no class of scikit-learn; give one such as "
        '"sklearn.ensemble.RandomForestClassifier", or your own as "file.py:function"'
    )


@dataclass(frozen=True)
class Fitter:
    code: UserCode
    parameters: dict[str, Any]
    estimator_type: str

    def estimator(self) -> Any:
        from sklearn.base import clone
        from sklearn.utils import get_tags

        found = self.code.load()
        with self.code.blamed():
            estimator = clone(found() if callable(found) else found).set_params(**self.parameters)
        if get_tags(estimator).estimator_type != self.estimator_type:
            raise InputError(
                f"learner.estimator: {self.code.name} is no {self.estimator_type}; "
                "choose one, or change data.task"
            )
        return estimator

    def __call__(self, inputs: pd.DataFrame, labels: NDArray[Any], rng: np.random.Generator) -> Any:
        with self.code.blamed():
            return fit_afresh(self.estimator(), inputs, labels, rng)
