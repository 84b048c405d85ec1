"""Figures that describe a result, and decide no verdict."""
