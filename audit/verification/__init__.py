"""Checking a report against its own evidence. No torch."""
