"""The most that an audit takes. Input past a limit is refused before any training."""

from typing import Annotated

from pydantic import Field

ROWS = 50_000_000
INPUT_VALUES = 2**32
"""Rows times features, once categories have a column each."""
CLASSES = 10_000
CATEGORIES = 1_000
"""In one text column."""
RUNS = 16_384
TRIALS = 1_000
FORGOTTEN_ROWS = 1_000_000
OUTPUT_VALUES = 2**31
"""Runs times attacked records times classes: the outputs of one group of models."""

Epsilon = Annotated[float, Field(gt=0, le=100)]
"""The tolerance of a verdict."""
Delta = Annotated[float, Field(ge=0, lt=0.5)]
Confidence = Annotated[float, Field(ge=0.5, le=0.999999)]
