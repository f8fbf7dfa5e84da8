"""Temperatures and asymmetries in °C, which need no model and no diagnosis."""
