"""Classifiers of patients."""

from collections.abc import Callable

from mastotherm.methods.base import Frame, Method, Patient, Score, group_name
from mastotherm.methods.paper import PaperMethod

__all__ = [
    "METHODS",
    "Frame",
    "Method",
    "PaperMethod",
    "Patient",
    "Score",
    "group_name",
    "make_method",
]

METHODS: dict[str, Callable[..., Method]] = {"paper": PaperMethod}


def make_method(method: str | Method) -> Method:
    """A method with its default settings by name, or the one given."""
    if not isinstance(method, str):
        return method
    if method not in METHODS:
        raise ValueError(f"method must be one of {', '.join(METHODS)}, not {method!r}.")
    return METHODS[method]()
