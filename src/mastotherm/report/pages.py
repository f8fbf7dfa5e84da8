"""The reports: each one HTML file that needs nothing else."""

from collections import defaultdict
from collections.abc import Sequence

import jinja2

from mastotherm.errors import count
from mastotherm.evaluation.result import Evaluation
from mastotherm.report import figures, wording
from mastotherm.report.pictures import COLOUR_STOPS, Picture
from mastotherm.scoring.prediction import Prediction

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader(__package__),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.globals.update(wording=wording, count=count, colour_stops=COLOUR_STOPS)


def study_page(evaluation: Evaluation, pictures: Sequence[Picture]) -> str:
    patients = evaluation.patients
    return _TEMPLATES.get_template("study.html").render(
        synthetic=evaluation.cohort.synthetic,
        metrics=evaluation.to_json(),
        confusion=[
            [len(patients.filter(label=label, decision=decision)) for decision in (0, 1)]
            for label in (0, 1)
        ],
        roc=figures.roc(evaluation),
        probabilities=figures.probabilities(evaluation),
        findings=evaluation.cohort.findings,
        pictures=pictures,
    )


def prediction_page(prediction: Prediction, pictures: Sequence[Picture]) -> str:
    by_visit = defaultdict(list)
    for picture in pictures:
        by_visit[picture.patient, picture.visit].append(picture)
    return _TEMPLATES.get_template("prediction.html").render(
        synthetic=prediction.synthetic,
        metrics=prediction.model.validation,
        visits=prediction.visits,
        pictures=by_visit,
    )
