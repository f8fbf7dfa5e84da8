"""From breast thermograms and diagnoses to a classifier that is validated by patient."""

# Names load on first use, so that `mastotherm --help` need not wait for the numeric stack.
lazy from mastotherm import features, synthetic
lazy from mastotherm.core.errors import MastothermError
lazy from mastotherm.core.exams import Exam
lazy from mastotherm.core.options import ImageOptions, TableOptions
lazy from mastotherm.core.types import BreastRegion, Circle, Side, Thermogram, View
lazy from mastotherm.evaluation.splitter import PatientFolds
lazy from mastotherm.features.transformer import FeatureExtractor
lazy from mastotherm.io.annotations import write_labelme
lazy from mastotherm.io.images import read_thermogram
lazy from mastotherm.io.outputs import write_table
lazy from mastotherm.models.catalogue import make_method
lazy from mastotherm.models.classifiers.base import Classifier, Examples
lazy from mastotherm.models.method import Method
lazy from mastotherm.models.model import Model
lazy from mastotherm.pipeline.reading import read_exams
lazy from mastotherm.regions.patches import cut_patches
lazy from mastotherm.study.auditing import audit
lazy from mastotherm.study.inspecting import inspect
lazy from mastotherm.study.measuring import measure
lazy from mastotherm.study.predicting import predict
lazy from mastotherm.study.recalibrating import recalibrate
lazy from mastotherm.study.study import Study
lazy from mastotherm.synthetic.demo import demo
lazy from mastotherm.synthetic.writing import write_cohort

__all__ = [
    "BreastRegion",
    "Circle",
    "Classifier",
    "Exam",
    "Examples",
    "FeatureExtractor",
    "ImageOptions",
    "MastothermError",
    "Method",
    "Model",
    "PatientFolds",
    "Side",
    "Study",
    "TableOptions",
    "Thermogram",
    "View",
    "audit",
    "cut_patches",
    "demo",
    "features",
    "inspect",
    "make_method",
    "measure",
    "predict",
    "read_exams",
    "read_thermogram",
    "recalibrate",
    "synthetic",
    "write_cohort",
    "write_labelme",
    "write_table",
]
