"""Classifiers of images, by name."""

from mastotherm.models.classifiers.base import Classifier
from mastotherm.models.classifiers.blend import Blend
from mastotherm.models.classifiers.cnn import Cnn
from mastotherm.models.classifiers.contralateral import Contralateral
from mastotherm.models.classifiers.forest import RandomForest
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
