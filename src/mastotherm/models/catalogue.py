"""Methods by name."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

from mastotherm.core.exams import Exam, images_of
from mastotherm.core.sequences import series_in
from mastotherm.core.types import View
from mastotherm.features.catalogue import feature_set_named
from mastotherm.models.classifiers import classifier_named
from mastotherm.models.method import Method

DEFAULT, PAPER = "default", "paper"
COMPARED = (PAPER, DEFAULT, "blend", "extra-trees", "logistic", "svm")

_PRESETS = {DEFAULT: "contralateral:stable", PAPER: "forest:paper"}
_MOST = 0.5
_USUAL_FEATURES = {"cnn": "pixels", "contralateral": "stable"}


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
    """Make a method from its name and settings.

    Args:
        name: ``default``, ``paper``, or a classifier and its features, as in ``svm:thermal+hog``.
        sensitivity: The threshold's target. None weighs sensitivity and specificity equally.
        balance_on: Covariates, such as ``"date"``, that training must not profit from.
        augment: How many perturbed copies of each image join the training.
        select: How many features the classifier gets, chosen on the training patients.
        trees: The size of a forest. Other classifiers ignore it.
        network: For ``embeddings`` and ``cnn``, a Hugging Face name or a folder.

    Returns:
        The method, for `Study.evaluate`, `Study.compare` and `Study.train`.
    """
    kind, _, features = _PRESETS.get(name, name).partition(":")
    classifier = classifier_named(kind, trees=trees, network=network)
    features = features or _USUAL_FEATURES.get(classifier.name, "paper+thermal")
    return Method(
        name=name,
        feature_set=feature_set_named(features, network=network),
        classifier=classifier,
        symmetric=False if name == PAPER else None,
        calibrated=name != PAPER,
        sensitivity=sensitivity,
        balance_on=balance_on,
        augment=augment,
        select=select,
    )


def for_cohort(method: Method, exams: Sequence[Exam]) -> Method:
    """Give the default method the feature set ``dynamic`` as well, if there are dynamic frames.

    If the classes then share no kind of frontal image, they are pooled, and the audit says so.
    """
    if (
        method.name != DEFAULT
        or method.feature_set.uses_sequences
        or not any(image.is_in_sequence for image in images_of(exams))
    ):
        return method
    kinds: dict[int | None, dict[str, set[bool]]] = defaultdict(lambda: defaultdict(set))
    for exam in (exam for exam in exams if exam.diagnosis.label is not None):
        frontal = [image for image in exam.images if image.view is View.FRONTAL]
        hers = kinds[exam.diagnosis.label][exam.patient]
        hers.update(
            [True] * bool(series_in(frontal)), (False for i in frontal if not i.is_in_sequence)
        )
    shares = (
        min(
            (fmean(kind in own for own in patients.values()) for patients in kinds.values()),
            default=0,
        )
        for kind in (True, False)
    )
    with_sequences = feature_set_named(f"{_USUAL_FEATURES['contralateral']}+dynamic")
    return replace(method, feature_set=with_sequences) if max(shares) >= _MOST else method


def as_method(method: str | Method) -> Method:
    """Return the method itself, or make it from its name."""
    if not isinstance(method, str | Method):
        raise TypeError(
            f"a method must be a name or a Method, not {method!r:.80}.\n"
            "Give your own classifier or feature function to a Method, as in "
            "Method(classifier=yours, feature_set='stable') or "
            "Method(classifier='logistic', feature_set=yours)."
        )
    return make_method(method) if isinstance(method, str) else method
