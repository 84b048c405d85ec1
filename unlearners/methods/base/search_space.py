"""The values that tuning may give a method's settings."""

from math import ceil
from typing import Annotated, Self

from pydantic import BeforeValidator, JsonValue, model_validator

from unlearners.learners.base import BaseLearner
from unlearners.settings import Settings


def _number(value: object) -> object:
    if type(value) not in (int, float):
        raise ValueError("give a number")
    return value


Number = Annotated[int | float, BeforeValidator(_number)]


class Range(Settings):
    """Both ends included. Only whole numbers are tried if both ends are written as such."""

    low: Number
    high: Number
    log: bool = False

    @property
    def is_whole(self) -> bool:
        return isinstance(self.low, int) and isinstance(self.high, int)

    @model_validator(mode="after")
    def _has_values(self) -> Self:
        if self.low > self.high:
            raise ValueError(f"low = {self.low} is above high = {self.high}; swap them")
        if self.log and self.low <= 0:
            raise ValueError(f"low = {self.low} has no logarithm; raise it, or remove log")
        return self


SearchSpace = dict[str, Range | list[JsonValue]]
"""For each setting, a range or the values to choose from."""


def logarithmic(low: float, high: float) -> Range:
    return Range(low=low, high=high, log=True)


def lengths(learner: BaseLearner, least: int = 1) -> Range:
    """Up to half of the learner's schedule: past that, little is saved by not retraining."""
    return Range(low=least, high=ceil(learner.length / 2))
