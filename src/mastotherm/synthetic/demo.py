"""The whole job on a synthetic cohort."""

from dataclasses import dataclass, replace
from pathlib import Path

from mastotherm.core.errors import StorageError
from mastotherm.evaluation.result import Evaluation
from mastotherm.io.cohort.folder import SYNTHETIC_MARKER
from mastotherm.io.files import PathLike
from mastotherm.models.prediction import Prediction
from mastotherm.study.predicting import predict
from mastotherm.study.study import Imported, Study
from mastotherm.synthetic import SyntheticCohort
from mastotherm.synthetic.writing import write_cohort

_TRAINING = SyntheticCohort(patients=60, tumour_strength=1.1)
_NEW_PATIENTS = replace(_TRAINING, patients=6, seed=1, prefix="synthetic-new")
_MARKED_PATIENTS = 20


@dataclass(frozen=True, kw_only=True)
class Demo:
    """The results of each step of the demo."""

    imported: Imported
    evaluation: Evaluation
    prediction: Prediction
    #: The new patients' true labels, which the model was not told.
    truth: dict[str, int]


def demo(folder: PathLike = "demo-study", *, jobs: int | None = None) -> Demo:
    """Invent patients, mark some, locate the rest, evaluate, train, and score new patients.

    Args:
        folder: Where the study goes. It must be new, empty or an earlier demo's.
        jobs: The number of processes, by default one for each core.

    Returns:
        The import, the evaluation, and the new patients' scores and true labels.
    """
    folder = Path(folder)
    data, new = folder / "synthetic-cohort", folder / "synthetic-new-patients"
    # An interrupted start may have left the cohort's folder, still without anything in it.
    contents = (path for path in folder.rglob("[!.]*") if path != data)
    if not (data / SYNTHETIC_MARKER).exists() and any(contents):
        raise StorageError(f"{folder} is in use, and not by the demo. Choose another folder.")
    if not (data / "circles.csv").exists():  # each is the last file that is written
        write_cohort(_TRAINING, data, marked=_MARKED_PATIENTS, jobs=jobs)
    if not (new / "diagnoses.csv").exists():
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
