"""Optuna proposes the settings. Given the same scores it proposes the same, so tuning resumes."""

import warnings
from typing import Any

import optuna
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)

from unlearners.methods.base.search_space import Range, SearchSpace

_RANDOM_TRIALS = 7


class Proposals:
    def __init__(self, space: SearchSpace, seed: int) -> None:
        self._space, self._open = space, list[optuna.Trial]()
        verbosity = optuna.logging.get_verbosity()
        optuna.logging.set_verbosity(optuna.logging.WARNING)
        with warnings.catch_warnings(action="ignore"):  # Some versions call these experimental.
            sampler = optuna.samplers.TPESampler(
                n_startup_trials=_RANDOM_TRIALS, multivariate=True, constant_liar=True, seed=seed
            )
        self._study = optuna.create_study(sampler=sampler)
        optuna.logging.set_verbosity(verbosity)

    def ask(self, count: int) -> list[dict[str, Any]]:
        distributions = {name: _distribution(each) for name, each in self._space.items()}
        self._open = [self._study.ask(distributions) for _ in range(count)]
        return [
            {name: _value(each, trial.params[name]) for name, each in self._space.items()}
            for trial in self._open
        ]

    def tell(self, scores: list[float]) -> None:
        """Of those last asked for. Less is better."""
        for trial, score in zip(self._open, scores, strict=True):
            self._study.tell(trial, score)


def _distribution(values: Range | list[Any]) -> BaseDistribution:
    if not isinstance(values, Range):
        return CategoricalDistribution(range(len(values)))
    if values.is_whole:
        return IntDistribution(int(values.low), int(values.high), values.log)
    return FloatDistribution(values.low, values.high, values.log)


def _value(values: Range | list[Any], drawn: Any) -> Any:
    """To three digits, for people to read."""
    if not isinstance(values, Range):
        return values[drawn]
    return (
        drawn
        if values.is_whole
        else float(min(max(float(f"{drawn:.3g}"), values.low), values.high))
    )
