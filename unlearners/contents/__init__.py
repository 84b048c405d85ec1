"""Searching a model for requested rows, and for what was fitted on them."""
