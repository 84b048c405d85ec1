"""Tests on a model's whole output."""
