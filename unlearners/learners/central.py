"""SGD on records that are in one place."""

from dataclasses import replace

import numpy as np

from unlearners.learners.base import BaseLearner, Goal
from unlearners.run import Run
from unlearners.training.phase import Phase
from unlearners.training.schedule import cosine


async def fit_centrally(recipe: BaseLearner, whole: Phase, run: Run, goal: Goal | None) -> None:
    """With a goal, one phase an epoch, each with fresh momentum; else a single phase."""
    model, parts = whole.architecture, recipe.epochs if goal else 1
    batches = replace(whole.batches, epochs=recipe.epochs // parts)
    weights = whole.start
    for rates in np.reshape(cosine(recipe.learning_rate, parts * batches.steps), (parts, -1)):
        batches = replace(batches, seed=run.seed())
        weights = await replace(
            whole, start=weights, batches=batches, learning_rates=tuple(rates.tolist())
        )
        model.load_state_dict(weights)
        if goal and goal(model):
            return
