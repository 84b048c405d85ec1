"""An exact method. Its setting changes the random numbers, not their law."""

import numpy as np
from sklearn.base import clone
from sklearn.ensemble import ExtraTreesClassifier


def forest():
    return ExtraTreesClassifier(3)


def retrain(model, retain, forget, validation, stream=0):
    seed = np.random.SeedSequence([np.random.randint(2**31), stream])  # noqa: NPY002
    return clone(model).set_params(random_state=int(seed.generate_state(1)[0])).fit(*retain)
