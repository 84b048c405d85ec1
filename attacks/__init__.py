"""Attacks: arrays of model outputs in, scores out. docs/attacks.md describes each."""

from attacks.attack import Attack
from attacks.outputs import Outputs
from attacks.registry import ATTACKS, PRIORS

__all__ = ["ATTACKS", "PRIORS", "Attack", "Outputs"]
