"""Removing the influence of the forgotten records (Koh and Liang, ICML 2017)."""

from copy import deepcopy

import numpy as np
import torch
from numpy.typing import NDArray
from pydantic import PositiveFloat, PositiveInt
from scipy.sparse.linalg import LinearOperator, minres
from torch import Tensor, nn

from unlearners.gradients import flat_parameters, loss_gradient, set_parameters
from unlearners.learners.base import BaseLearner
from unlearners.methods.base.method import Central
from unlearners.methods.base.search_space import SearchSpace, logarithmic
from unlearners.networks.layers import refit_scalers
from unlearners.records import Records, Request
from unlearners.run import Run


class Influence(Central):
    """One damped Newton step, as if the model were at a minimum of its training loss.

    An empty request leaves the weights as they are.
    """

    description = "Takes back the forgotten records' estimated influence on the weights."
    # It does so itself: a new scaler moves the minimum as far as the request does, so the step
    # needs the gradient behind the old one too.
    refits_scaler = False

    damping: PositiveFloat = 0.01
    """Added to the diagonal of the Hessian."""
    iterations: PositiveInt = 30
    """The most Hessian-vector products."""
    hessian_records: PositiveInt = 1024
    """The Hessian is that of a sample of this many retained records."""

    def search_space(self, learner: BaseLearner) -> SearchSpace:
        return {"damping": logarithmic(1e-4, 1.0), "iterations": logarithmic(3, 30)}

    async def apply(
        self, model: nn.Module, request: Request, learner: BaseLearner, run: Run
    ) -> nn.Module:
        retain, forget, weights = request.retain, request.forget, flat_parameters(model)
        before = deepcopy(model.eval())
        is_rescaled = refit_scalers(model, retain)
        if forget:
            sample = retain[run.rng.permutation(len(retain))[: self.hessian_records]]
            gradient = loss_gradient(before, forget) + learner.weight_decay * weights
            gradient *= len(forget) / len(retain)
            if is_rescaled:
                gradient += loss_gradient(before, retain) - loss_gradient(model, retain)
            step = self._solve(model, sample, self.damping + learner.weight_decay, gradient)
            set_parameters(model, weights + step)
        return model

    def _solve(self, model: nn.Module, sample: Records, ridge: float, gradient: Tensor) -> Tensor:
        """By MINRES: conjugate gradients need a definite Hessian, which a network's is not."""

        def product(vector: NDArray[np.float64]) -> NDArray[np.float64]:
            curved = loss_gradient(model, sample, torch.as_tensor(vector).to(gradient))
            return np.asarray(curved.cpu().numpy() + ridge * vector)

        hessian = LinearOperator((len(gradient),) * 2, product, dtype=np.float64)
        with np.errstate(all="ignore"):
            step, _ = minres(hessian, gradient.double().cpu().numpy(), maxiter=self.iterations)
        return torch.as_tensor(step).to(gradient)
