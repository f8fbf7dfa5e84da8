"""Classifiers of patients."""

from mastotherm.methods.catalogue import as_method, make_method
from mastotherm.methods.classifiers.base import Classifier, Examples
from mastotherm.methods.method import Method
from mastotherm.methods.patients import Frame, Patient, Score, group_name, labels_of

__all__ = [
    "Classifier",
    "Examples",
    "Frame",
    "Method",
    "Patient",
    "Score",
    "as_method",
    "group_name",
    "labels_of",
    "make_method",
]
