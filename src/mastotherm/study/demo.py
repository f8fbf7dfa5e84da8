"""The whole job on a synthetic cohort."""

from dataclasses import astuple, dataclass, replace
from functools import partial
from pathlib import Path

import polars as pl

from mastotherm import files
from mastotherm.cohort.folder import SYNTHETIC_MARKER
from mastotherm.cohort.names import DMR_VIEWS
from mastotherm.errors import StorageError
from mastotherm.evaluation.result import Evaluation
from mastotherm.files import PathLike
from mastotherm.parallel import map_in_parallel
from mastotherm.scoring.prediction import Prediction
from mastotherm.study.predicting import predict
from mastotherm.study.study import Imported, Study
from mastotherm.synthetic import SyntheticCohort, SyntheticPatient
from mastotherm.tables import write_table

_TRAINING = SyntheticCohort(patients=60, tumour_strength=3.0)
_NEW_PATIENTS = replace(_TRAINING, patients=6, seed=1, prefix="synthetic-new")
_MARKED_PATIENTS = 20
_VIEW_NUMBERS = {view: number for number, view in DMR_VIEWS.items()}


@dataclass(frozen=True, kw_only=True)
class Demo:
    imported: Imported
    evaluation: Evaluation
    prediction: Prediction
    #: The new patients' true labels, which the model was not told.
    truth: dict[str, int]


def demo(folder: PathLike = "demo-study", *, jobs: int | None = None) -> Demo:
    """Invent patients, mark some, learn the rest, evaluate, train, and score new ones."""
    folder = Path(folder)
    data, new = folder / "synthetic-cohort", folder / "synthetic-new-patients"
    if folder.exists() and any(folder.iterdir()) and not (data / SYNTHETIC_MARKER).exists():
        raise StorageError(f"{folder} is in use, and not by the demo. Choose another folder.")
    write_cohort(_TRAINING, data, marked=_MARKED_PATIENTS, jobs=jobs)
    write_cohort(_NEW_PATIENTS, new, marked=0, jobs=jobs)
    study = Study(folder, jobs=jobs)
    imported = study.import_images(
        data / "images", labels=data / "diagnoses.csv", circles=data / "circles.csv"
    )
    evaluation = study.evaluate()
    study.train().save(model := folder / "synthetic.model")
    prediction = predict(model, new / "images", out=folder / "predictions", jobs=jobs)
    truth = {patient.id: int(patient.sick) for patient in _NEW_PATIENTS}
    return Demo(imported=imported, evaluation=evaluation, prediction=prediction, truth=truth)


def write_cohort(
    cohort: SyntheticCohort, folder: PathLike, *, marked: int, jobs: int | None = None
) -> None:
    """Save ``images/``, ``diagnoses.csv`` and the first ``marked`` patients' ``circles.csv``."""
    folder, patients = Path(folder), list(cohort)
    files.write(folder / SYNTHETIC_MARKER, "mastotherm invented these patients. None is real.\n")
    write = partial(_write_patient, folder / "images")
    circles = list(map_in_parallel(write, patients, jobs=jobs, description="Inventing patients"))
    diagnoses = {
        "patient": [patient.id for patient in patients],
        "diagnosis": ["sick" if patient.sick else "healthy" for patient in patients],
    }
    write_table(pl.DataFrame(diagnoses), folder / "diagnoses.csv")
    if marked:
        write_table(pl.concat(circles[:marked]), folder / "circles.csv")


def _write_patient(folder: Path, patient: SyntheticPatient) -> pl.DataFrame:
    """Her images as text matrices under DMR-IR names. Returns their true circles."""
    rows = []
    for image in patient.images():
        view = _VIEW_NUMBERS[image.view]
        name = f"{patient.id}/{patient.id}.1.{view}.S.{patient.date}.{image.frame:02}.txt"
        column = pl.Series(image.thermogram.values.ravel()).to_frame()
        cells = column.write_csv(include_header=False, float_precision=2).split()
        width = image.thermogram.values.shape[1]
        lines = (" ".join(cells[start : start + width]) for start in range(0, len(cells), width))
        files.write(folder / name, "\n".join(lines) + "\n")
        rows += [(name, str(side), *astuple(circle)) for side, circle in image.circles.items()]
    table = pl.DataFrame(rows, schema=["image", "side", "x", "y", "radius"], orient="row")
    return table.with_columns(pl.col(pl.Float64).round(1))
