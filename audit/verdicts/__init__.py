"""From the evidence to bounds and verdicts. Pure functions, with no torch."""
