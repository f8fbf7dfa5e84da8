"""The types, errors and options that every other part shares."""
