"""Methods by name."""

from collections.abc import Sequence
from dataclasses import fields
from typing import Any

from mastotherm.features.catalogue import feature_set_named
from mastotherm.models.classifiers import classifier_class
from mastotherm.models.method import Method

DEFAULT, PAPER = "default", "paper"
COMPARED = (PAPER, DEFAULT, "extra-trees", "logistic", "svm", "blend:thermal")

_PRESETS = {DEFAULT: "blend:paper+thermal", PAPER: "forest:paper"}
_USUAL_FEATURES = _PRESETS[DEFAULT].partition(":")[2]


def make_method(
    name: str = DEFAULT,
    *,
    sensitivity: float | None = None,
    balance_on: Sequence[str] = (),
    augment: int = 0,
    select: int | None = None,
    trees: int | None = None,
    network: str | None = None,
) -> Method:
    """``default``, ``paper``, or a classifier and its features, as in ``svm:thermal+hog``.

    ``trees`` is for forests, and ``network`` for ``embeddings`` and ``cnn``. Others ignore them.
    """
    kind, _, features = _PRESETS.get(name, name).partition(":")
    given: dict[str, Any] = {"trees": trees, "network": network}
    maker = classifier_class(kind)
    own = (each.name for each in fields(maker))
    classifier = maker(**{key: given[key] for key in own if given.get(key) is not None})
    features = features or ("pixels" if classifier.takes_pixels else _USUAL_FEATURES)
    return Method(
        name=name,
        feature_set=feature_set_named(features, network=network),
        classifier=classifier,
        symmetric=name != PAPER and not classifier.takes_pixels,
        calibrated=name != PAPER,
        sensitivity=sensitivity,
        balance_on=balance_on,
        augment=augment,
        select=select,
    )


def as_method(method: str | Method) -> Method:
    return make_method(method) if isinstance(method, str) else method
