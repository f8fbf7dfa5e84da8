"""Classifiers of images. A module here that sets ``CLASSIFIER`` is one, under its own name."""

import importlib
import pkgutil
from typing import Any

from mastotherm.models.classifiers.base import Classifier

NAMES = [
    module.name.replace("_", "-")
    for module in pkgutil.iter_modules(__path__)
    if not module.name.startswith(("_", "base"))
]


def classifier_class(name: str) -> type[Classifier]:
    if name not in NAMES:
        raise ValueError(f"{name!r} is not default, paper or a classifier: {', '.join(NAMES)}.")
    module = importlib.import_module(f"{__name__}.{name.replace('-', '_')}")
    found: type[Classifier] = module.CLASSIFIER
    return found


def classifier_named(name: str, **settings: Any) -> Classifier:
    return classifier_class(name)(**settings)
