"""Classifiers of images, by name."""

from dataclasses import fields

from mastotherm.core.parallel import stop_workers
from mastotherm.models.classifiers.base import Classifier
from mastotherm.models.classifiers.blend import Blend
from mastotherm.models.classifiers.cnn import Cnn
from mastotherm.models.classifiers.contralateral import Contralateral
from mastotherm.models.classifiers.forest import RandomForest
from mastotherm.models.classifiers.scikit import Estimator, ScikitClassifier
from mastotherm.models.classifiers.smooth import Logistic, Mlp, Svm
from mastotherm.models.classifiers.trees import DecisionTree, ExtraTrees

CLASSIFIERS: dict[str, type[Classifier]] = {
    each.name: each
    for each in (
        Blend,
        Cnn,
        Contralateral,
        DecisionTree,
        ExtraTrees,
        Logistic,
        Mlp,
        RandomForest,
        Svm,
    )
}


_OF_METHODS = {"default": Contralateral.name, "paper": RandomForest.name}


def classifier_named(name: str, **settings: object) -> Classifier:
    """Make a classifier, or that of ``default`` or ``paper``, with those settings that it has."""
    if not (maker := CLASSIFIERS.get(_OF_METHODS.get(name, name))):
        raise ValueError(
            f"{name!r} is not default, paper or a classifier: {', '.join(CLASSIFIERS)}."
        )
    own = (each.name for each in fields(maker))
    return maker(**{key: settings[key] for key in own if settings.get(key) is not None})


def as_classifier(classifier: str | Classifier | Estimator) -> Classifier:
    """Return a classifier itself, or make one from its name or from a scikit-learn estimator."""
    if isinstance(classifier, Classifier):
        return classifier
    if isinstance(classifier, str):
        return classifier_named(classifier)
    stop_workers()
    return ScikitClassifier.of(classifier)
