"""The store, and the steps that run over it."""
