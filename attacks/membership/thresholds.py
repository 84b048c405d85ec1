"""Baselines that apply one threshold to every record, in the direction that earlier runs show."""

from attacks import views
from attacks.arrays import Scorer
from attacks.attack import Attack, Family, averaged, oriented
from attacks.history import History


def per_record(history: History) -> Scorer:
    return oriented(history.restore, history)


fit = averaged(per_record)


def on(array: str, view: views.View, family: Family, description: str) -> Attack:
    return Attack(family, description, (array,), view, fit, per_record)
