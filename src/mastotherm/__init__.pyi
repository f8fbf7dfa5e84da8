from . import features, synthetic
from .core.errors import MastothermError
from .core.exams import Exam
from .core.options import ImageOptions, TableOptions
from .core.types import BreastRegion, Circle, Side, Thermogram, View
from .evaluation.splitter import PatientFolds
from .features.transformer import FeatureExtractor
from .io.annotations import write_labelme
from .io.images import read_thermogram
from .io.outputs import write_table
from .models.catalogue import make_method
from .models.classifiers.base import Classifier, Examples
from .models.method import Method
from .models.model import Model
from .pipeline.reading import read_exams
from .regions.patches import cut_patches
from .study.auditing import audit
from .study.inspecting import inspect
from .study.measuring import measure
from .study.predicting import predict
from .study.recalibrating import recalibrate
from .study.study import Study
from .synthetic.demo import demo
from .synthetic.writing import write_cohort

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
