"""Classifiers, the steps around them, and the trained model."""
