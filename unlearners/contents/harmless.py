"""What may stand beside a model without a test that speaks for it."""

import re

from torch import Tensor

_HARMLESS_NAME = re.compile(
    r"(.*[_\-/ ])?(epochs?|steps?|iter(ation)?s?|rounds?|version|format|seed|loss|acc(uracy)?\d?"
    r"|auc|f1|score|metric|lr|rate|momentum|decay|dropout|size|dim|classes|features|layers|averaged)_?",
    re.IGNORECASE,
)
_VERSION = re.compile(r"pt|v?\d{1,4}(\.\d{1,3}){0,3}([.+]?(a|b|rc|dev|post|cu|cpu)\d{0,8})*")


def is_harmless(name: object, value: object) -> bool:
    """A number or version under a name that says what it is, such as `epoch`."""
    if isinstance(value, Tensor) and value.numel() == 1:
        value = value.item()
    is_plain = isinstance(value, int | float) or (
        isinstance(value, str) and _VERSION.fullmatch(value)
    )
    return value is None or bool(is_plain and _HARMLESS_NAME.fullmatch(str(name)))
