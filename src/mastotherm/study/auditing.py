"""Auditing scores that another program made."""

import logging
from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from mastotherm.core.errors import CohortError, StorageError, count, name_some
from mastotherm.core.exams import Diagnosis, is_excluded
from mastotherm.core.options import TableOptions
from mastotherm.evaluation.assessment import PREVALENCE, Assessment
from mastotherm.evaluation.audit.background import control_of
from mastotherm.evaluation.dataset import Cohort, Selection
from mastotherm.evaluation.describing import HAS_IMAGES
from mastotherm.evaluation.scores import Scores
from mastotherm.evaluation.splits import stratified_by
from mastotherm.io.cohort.folder import STUDY_FILE
from mastotherm.io.files import PathLike
from mastotherm.io.outputs import write_outputs
from mastotherm.io.scores import ScoreTable, read_scores
from mastotherm.io.tables import TableLike
from mastotherm.models.catalogue import make_method
from mastotherm.models.patients import Patient, Score, labels_of
from mastotherm.report.commands import Input, command
from mastotherm.report.pages import assessment_files
from mastotherm.statistics.folds import FEWEST, check_classes
from mastotherm.statistics.matching import Pairs
from mastotherm.statistics.metrics import check_prevalence
from mastotherm.study.datasets import build_datasets
from mastotherm.study.loading import current_exams
from mastotherm.study.runs import COMPARISON, RESULTS, RUNS
from mastotherm.study.store.store import Store
from mastotherm.study.study import Study

log = logging.getLogger(__name__)

_THRESHOLD = 0.5
_A_STUDYS = (RESULTS, COMPARISON, RUNS)


def audit(
    scores: TableLike,
    *,
    out: PathLike | None = None,
    study: Study | PathLike | None = None,
    table: TableOptions | None = None,
    where: str | None = None,
    threshold: float | None = None,
    prevalence: float = PREVALENCE,
    jobs: int | None = None,
) -> Assessment:
    """Compute the metrics and the audit for held-out scores, whichever program made them.

    Args:
        scores: A table of ``patient``, ``label``, ``probability`` and covariates, or its file.
        out: The folder that gets ``metrics.json`` and ``report.html``.
        study: A study with these patients. It adds its covariates and the background control.
        table: How the table is read, and the roles of its columns.
        where: Selects patients by their covariates, as in ``"age >= 50"``.
        threshold: A higher probability is suspicious. By default the table's decisions, or 0.5.
        prevalence: The share of sick women at which the predictive values are given.
        jobs: The number of processes that read the study's images.

    Returns:
        The metrics, the audit and the advice.
    """
    check_prevalence(prevalence)
    if threshold is not None and not 0 < threshold < 1:
        raise ValueError(f"threshold must be between 0 and 1, not {threshold!r}.")
    folder = study.folder if isinstance(study, Study) else Path(study) if study else None
    if (
        out
        and (Path(out).resolve().parent / STUDY_FILE).exists()
        and Path(out).resolve().name in _A_STUDYS
    ):
        raise StorageError(f"{out} is where a study keeps its own results. Choose another folder.")
    known = Study(folder).patients() if folder else None
    given = read_scores(scores, table or TableOptions(), () if known is None else known.columns[3:])
    given = given if known is None else given.spelt_as(known["patient"].to_list())
    labels = dict(zip(given.patients, given.labels.tolist(), strict=True))
    cohort = Cohort(patients=[Patient(id=name, frames=(), label=labels[name]) for name in labels])
    cohort = _from_study(folder, cohort, jobs) if folder else cohort
    cohort = replace(
        cohort.with_columns(given.covariates, given.roles),
        left_out={**given.left_out, **cohort.left_out},
        selection=Selection(where=where),
    ).selected()
    check_classes(
        labels_of(cohort.patients),
        remedy="Widen --where." if where else "Add more patients to the table.",
    )
    held_out = _held_out(given, cohort, threshold)
    folds, repeats = len(np.unique(held_out.folds)), len(held_out.folds)
    design = {"split": "given", "folds": folds, "repeats": repeats, "rows": given.rows}
    design["threshold"] = threshold or (_THRESHOLD if given.decisions is None else None)
    result = Assessment(cohort=cohort, held_out=held_out, design=design, prevalence=prevalence)
    if out:
        columns = replace(table or TableOptions(), affected_column=None)  # it is only `import`'s
        repeat = command(
            "audit",
            Input(scores, "SCORES.csv"),
            out=Input(out, "DIR"),
            study=folder and Input(folder, "STUDY"),
            where=where,
            threshold=threshold,
            prevalence=prevalence,
            **asdict(columns),
        )
        write_outputs(Path(out), assessment_files(result, repeat), kind="audit")
    return result


def _held_out(given: ScoreTable, cohort: Cohort, threshold: float | None) -> Scores:
    column = {name: index for index, name in enumerate(given.patients)}
    chosen, cut = [column[patient.id] for patient in cohort.patients], threshold or _THRESHOLD
    decisions = (
        given.probabilities > cut if threshold or given.decisions is None else given.decisions
    )
    folds = (np.ones(decisions.shape, int) if given.folds is None else given.folds)[:, chosen]
    scores = [
        [
            Score(
                probability=p[n], threshold=cut, decision=int(d[n]), frames=(), side=given.sides[n]
            )
            for n in chosen
        ]
        for p, d in zip(given.probabilities.tolist(), decisions.tolist(), strict=True)
    ]
    groups, labels = len(set(folds[0].tolist())), labels_of(cohort.patients)
    if 1 < groups < len(chosen) / FEWEST and not Pairs.within(labels, folds[0]).count:
        raise CohortError(
            "no fold has both healthy and sick patients, so the scores may only tell the folds "
            "apart.\nDeal the patients into folds at random, and score again."
        )
    within = stratified_by(cohort.patients, folds)
    return Scores(patients=cohort.patients, folds=folds, scores=scores, within=within)


def _from_study(folder: Path, scored: Cohort, jobs: int | None) -> Cohort:
    """The scored patients, with all that a study knows of them."""
    labels = {patient.id: patient.label for patient in scored.patients}
    with Store.open(folder) as store:
        everyone = current_exams(store, jobs)
        if not (exams := [exam for exam in everyone if exam.patient in labels]):
            theirs = name_some(dict.fromkeys(exam.patient for exam in everyone), most=3)
            raise CohortError(
                f"{folder} has none of the scored patients ({name_some(labels, most=3)}). "
                f"It has {theirs}.\nWrite the IDs as the study does."
            )
        _check_diagnoses({exam.patient: exam.diagnosis.label for exam in exams}, labels)
        exams = [
            e
            if e.diagnosis.label is not None
            else replace(e, diagnosis=Diagnosis(label=labels[e.patient]))
            for e in exams
        ]
        method = control_of(make_method())
        ((_, dataset),) = build_datasets(
            store, [method], Selection(), jobs, exams=exams, probes=False
        )
    cohort, known = dataset.cohort, {patient.id: patient for patient in dataset.cohort.patients}
    excluded = {exam.patient: cohort.left_out[exam.patient] for exam in exams if is_excluded(exam)}
    patients = [known.get(p.id, p) for p in scored.patients if p.id not in excluded]
    if lacking := [patient.id for patient in patients if patient.id not in known]:
        number, names = count(len(lacking), "scored patient"), name_some(lacking)
        log.warning("The study has no usable image of %s, so it adds nothing: %s.", number, names)
        patients = [
            replace(p, covariates={**p.covariates, HAS_IMAGES: "yes" if p.id in known else "no"})
            for p in patients
        ]
    return replace(
        cohort,
        patients=patients,
        left_out=excluded,
        findings=[each for each in cohort.findings if each.patient in labels],
    )


def _check_diagnoses(stored: Mapping[str, int | None], given: Mapping[str, int | None]) -> None:
    if differing := [name for name, label in stored.items() if label not in (None, given[name])]:
        raise CohortError(
            f"the scores and the study give {count(len(differing), 'patient')} different "
            f"diagnoses: {name_some(differing)}.\nCorrect one of them, or leave out --study."
        )
