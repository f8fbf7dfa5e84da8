"""Reproduces the shipped locator from the reference data: ``python -m training``."""
