"""What every model of an audit is probed with."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from torch import nn

from unlearners.learners.base import Learner
from unlearners.records import Records

Arrays = dict[str, NDArray[np.floating] | NDArray[np.uint8]]


@dataclass(frozen=True)
class EvaluationSets:
    learner: Learner
    untrained: nn.Module
    """An untrained model of the learner. It fixes which layers are read, and in what order."""
    retain: Records
    test: Records
    attacked: dict[str, Records]
    """`forget` whole, and the samples of `retain` and `test` whose outputs attacks get."""
