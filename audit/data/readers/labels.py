"""The label of each row, as the task needs it: a class or a number."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from audit.common.errors import InputError, listed
from audit.config.settings import DataSettings
from audit.data.categorical import Categorical, class_labels
from audit.data.readers.columns import numbers_in
from unlearners.tasks import TASKS

_LARGEST = 1e15


def read_labels(
    column: pd.Series, where: str, settings: DataSettings
) -> Categorical | NDArray[np.float64]:
    if "classes" in TASKS[settings.task].capabilities:
        return class_labels(column, where)
    numbers = numbers_in(column, where.rstrip(","), settings.decimal, "correct it")
    if numbers is None:
        raise InputError(
            f"{where} holds words such as {column.iloc[0]!r:.60}, and {settings.task} needs "
            "numbers; name another data.label, or remove data.task"
        )
    if len(wild := column.index[~(np.abs(numbers) < _LARGEST)]):
        raise InputError(
            f"{where} has no number below {_LARGEST:g} in row {listed(wild)}; correct it"
        )
    if np.ptp(numbers) == 0:
        raise InputError(f"{where} has only the value {numbers[0]:g}; name another data.label")
    return numbers
