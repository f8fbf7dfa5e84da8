"""Classifiers of images, a module each."""
