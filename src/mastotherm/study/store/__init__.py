"""The SQLite file of a study. No other part of mastotherm holds SQL."""
