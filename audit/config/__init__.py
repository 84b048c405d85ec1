"""The audit file: its settings, and reading it."""
