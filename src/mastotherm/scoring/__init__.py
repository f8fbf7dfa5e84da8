"""The model file, and the scores it gives new patients."""
