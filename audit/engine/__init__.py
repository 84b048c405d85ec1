"""Carrying out a plan, and assembling its findings."""
