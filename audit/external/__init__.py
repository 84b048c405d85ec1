"""Outputs of models that others trained. No torch."""
