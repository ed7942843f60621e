"""Sweeps: every combination of some settings, each one an exact simulation."""
