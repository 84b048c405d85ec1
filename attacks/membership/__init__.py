"""Attacks on single records, whose scores are then pooled."""
