"""Folds, metrics and intervals, all counting patients."""
