"""Make models: networks, learners and unlearning methods.

`train` and `unlearn` serve one model. The audit engine runs the same coroutines for many seeds at
once, through `complete`.
"""

from copy import deepcopy

import numpy as np
from torch import nn

from unlearners.federated.federation import Federation
from unlearners.guarantee import Guarantee
from unlearners.learners.base import BaseLearner
from unlearners.learners.sgd import Learner
from unlearners.methods import METHODS
from unlearners.methods.base.method import Method
from unlearners.methods.base.own_training import released
from unlearners.methods.custom import Custom
from unlearners.methods.dp_sgd import DPSGD
from unlearners.methods.finetune import Finetune
from unlearners.methods.fisher import Fisher
from unlearners.methods.gradient_ascent import GradientAscent
from unlearners.methods.influence import Influence
from unlearners.methods.neggrad_plus import NegGradPlus
from unlearners.methods.newton import Newton
from unlearners.methods.noisy_finetune import NoisyFinetune
from unlearners.methods.pruning import Pruning
from unlearners.methods.relabel import Relabel
from unlearners.methods.retrain import Retrain
from unlearners.methods.salun import SalUn
from unlearners.methods.scrub import Scrub
from unlearners.methods.sisa import SISA
from unlearners.methods.ssd import SSD
from unlearners.records import Records, Request
from unlearners.run import Run
from unlearners.training.lockstep import complete
from unlearners.training.trainer import Layout

__all__ = [
    "DPSGD",
    "METHODS",
    "SISA",
    "SSD",
    "BaseLearner",
    "Custom",
    "Federation",
    "Finetune",
    "Fisher",
    "GradientAscent",
    "Guarantee",
    "Influence",
    "Layout",
    "Learner",
    "Method",
    "NegGradPlus",
    "Newton",
    "NoisyFinetune",
    "Pruning",
    "Records",
    "Relabel",
    "Request",
    "Retrain",
    "Run",
    "SalUn",
    "Scrub",
    "complete",
    "released",
    "train",
    "unlearn",
]

EPSILON, DELTA = 1.0, 1e-5
"""The tolerance for which `train` and `unlearn` calibrate a method that leaves it open."""


def train(
    learner: BaseLearner,
    records: Records,
    run: Run | None = None,
    *,
    method: Method | None = None,
    request: Request | None = None,
) -> nn.Module:
    """One model. Without a `run`, its randomness comes from the system's entropy.

    A `method` that trains in its own way is calibrated for `request`, and takes the validation
    records from it. Before any request has come, give one that forgets nothing.
    """
    _refuse(learner.validation_errors(records.shape))
    untrained = learner.build(records, np.random.default_rng(0))
    layout = learner.layout(untrained, records)
    if method is None or method.training is None:
        return complete([learner.train(records, run or Run())], layout)[0]
    request = request or Request(records, records[:0])
    method = _prepared(method, untrained, request, learner)
    return complete([method.train(learner, records, request, run or Run())], layout)[0]


def unlearn(
    method: Method, model: nn.Module, request: Request, learner: BaseLearner, run: Run | None = None
) -> nn.Module:
    """A copy of the model, unlearned. `learner` is the recipe for any training that this takes."""
    model = deepcopy(model)
    method = _prepared(method, model, request, learner)
    # Any module may come here, and not every module can be stacked.
    return complete([method.unlearn(model, request, learner, run or Run())])[0]


def _prepared(method: Method, model: nn.Module, request: Request, learner: BaseLearner) -> Method:
    _refuse(method.refusals(learner, model, request))
    return method.calibrated(learner, request, EPSILON, DELTA)


def _refuse(errors: list[str]) -> None:
    if errors:
        raise ValueError("; ".join(errors))
