from . import features, synthetic
from .errors import MastothermError
from .methods import Method, make_method
from .options import ImageOptions, TableOptions
from .readers import read_thermogram
from .regions.circle_files import write_labelme
from .regions.patches import cut_patches
from .scoring.model import Model
from .study.demo import demo
from .study.inspecting import inspect
from .study.inventing import write_cohort
from .study.predicting import predict
from .study.study import Study
from .tables import write_table
from .thermogram import Circle, Side, Thermogram, View

__all__ = [
    "Circle",
    "ImageOptions",
    "MastothermError",
    "Method",
    "Model",
    "Side",
    "Study",
    "TableOptions",
    "Thermogram",
    "View",
    "cut_patches",
    "demo",
    "features",
    "inspect",
    "make_method",
    "predict",
    "read_thermogram",
    "synthetic",
    "write_cohort",
    "write_labelme",
    "write_table",
]
