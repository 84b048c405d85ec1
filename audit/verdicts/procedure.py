"""The version of the rules that lead from evidence to findings."""

PROCEDURE = 2
"""Raise it with any change to a verdict's rule. A bound must stay as it is for stored evidence:
put whatever a new one needs into the evidence, as the attacks' priors are."""

TOLERANCE = 1e-6
"""Relative or absolute, for a recomputed number. Bounds move in steps of 0.01."""

REFIT_TOLERANCE = 1e-3
"""Likewise for a refitted score: attacks work in single precision."""
