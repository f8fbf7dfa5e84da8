"""A study: a folder that remembers a cohort and all that was computed from it."""

import logging
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from mastotherm.core.cluster import on_cluster
from mastotherm.core.display import Facts, Summarised, facts_html
from mastotherm.core.errors import StorageError
from mastotherm.core.exams import Decision, Exam, images_of
from mastotherm.core.options import ImageOptions, TableOptions
from mastotherm.core.types import DRAWN, Side, circles_of
from mastotherm.evaluation.assessment import PREVALENCE
from mastotherm.evaluation.comparison import Comparison, compare
from mastotherm.evaluation.cross_validation import Validator
from mastotherm.evaluation.dataset import Cohort, Dataset, Selection
from mastotherm.evaluation.evaluating import evaluate, validate_externally
from mastotherm.evaluation.result import Evaluation
from mastotherm.evaluation.splits import Plan
from mastotherm.features.catalogue import Features, as_feature_set
from mastotherm.io import files
from mastotherm.io.cohort.folder import STUDY_FILE
from mastotherm.io.cohort.zips import unzipped
from mastotherm.io.files import PathLike
from mastotherm.io.tables import TableLike
from mastotherm.models.catalogue import COMPARED, DEFAULT, as_method
from mastotherm.models.distribution import TrainingHashes, failed_in
from mastotherm.models.method import Method
from mastotherm.models.model import Model, as_model
from mastotherm.pipeline.measuring import warn_of_refusals
from mastotherm.pipeline.table import FeatureTable
from mastotherm.quality.checks import Finding
from mastotherm.report.commands import ONLY_IN_PYTHON, Command, fitting_command, validating_command
from mastotherm.report.pages import METRICS, as_json, comparison_files, evaluation_files
from mastotherm.report.pictures import study_gallery
from mastotherm.statistics.metrics import check_prevalence
from mastotherm.study import exports
from mastotherm.study.datasets import build_datasets, circles_in_use, measure_study, predict_dataset
from mastotherm.study.exclusions import decide
from mastotherm.study.importing import Request, import_into
from mastotherm.study.loading import check_images, check_study, current_exams, scan_cache
from mastotherm.study.locator import study_locator
from mastotherm.study.patching import write_patches
from mastotherm.study.relinking import relink
from mastotherm.study.runs import COMPARISON, RESULTS, RUNS, has_run, save_run
from mastotherm.study.store.store import Store

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Imported(Summarised):
    """What the study holds after an import."""

    images: pl.DataFrame
    patients: pl.DataFrame
    new_images: int
    marked_images: int
    #: The side of each breast that is known to be sick.
    sick_sides: Sequence[Side]
    findings: Sequence[Finding]
    synthetic: bool

    def _facts(self) -> Facts:
        return {
            "images": f"{len(self.images):,} ({self.new_images:,} new)",
            "patients": _classes(self.patients),
            "images with circles": self.marked_images,
            "findings": len(self.findings),
            "data": "synthetic" if self.synthetic else None,
        }


def _classes(patients: pl.DataFrame) -> str:
    labels = Counter(patients["label"])
    return f"{labels[0]:,} healthy, {labels[1]:,} sick, {labels[None]:,} without a diagnosis"


class Study:
    """A cohort and its results. Each method does whatever earlier step is missing, and none twice.

    Args:
        folder: Where the study is, or where `import_images` will make it.
        jobs: The number of processes, by default one for each core. No result depends on it.
        scheduler: The address of a Dask scheduler, whose workers then read the images.
    """

    def __init__(
        self, folder: PathLike, *, jobs: int | None = None, scheduler: str | None = None
    ) -> None:
        if jobs is not None and jobs < 1:
            raise ValueError(f"jobs must be 1 or more, not {jobs!r}.")
        self.folder, self.jobs, self.scheduler = Path(folder), jobs, scheduler

    def __repr__(self) -> str:
        return f"Study({str(self.folder)!r})"

    def _repr_html_(self) -> str:
        patients = _classes(self.patients()) if self.exists else "none yet"
        return facts_html("Study", {"folder": self.folder, "patients": patients})

    @property
    def exists(self) -> bool:
        """Whether the folder holds a study yet."""
        return (self.folder / STUDY_FILE).exists()

    @property
    def synthetic(self) -> bool:
        """Whether any of its patients are invented."""
        with Store.open(self.folder) as store:
            return store.is_synthetic()

    def import_images(
        self,
        images: PathLike,
        *,
        labels: TableLike | None = None,
        circles: TableLike | None = None,
        pattern: str | None = None,
        options: ImageOptions | None = None,
        table: TableOptions | None = None,
        prefix: str | None = None,
        same_patients: bool = False,
        method: str | Method = DEFAULT,
    ) -> Imported:
        """Add a folder of images, and make the study if need be. An error changes nothing.

        Args:
            images: A folder of thermograms, or a ZIP file of them.
            labels: A table of diagnoses, as CSV, a workbook, or from pandas or Polars.
            circles: A file, a folder or a table of drawn circles.
            pattern: How the paths are named, as in ``"{patient}_{view}_*"``.
            options: How the files are read, where they do not say it themselves.
            table: How the table is read.
            prefix: Put before each of this folder's IDs, to keep a second clinic's women apart.
            same_patients: Confirms that IDs which the study has already are the same women.
            method: The one that you will evaluate first. Its features are extracted while the
                files are read, which saves reading them again. It changes no result.

        Returns:
            What the study then holds. A bad file is no error, but one of the findings.
        """
        features = as_method(method).feature_set
        if not self.exists:
            self._check_vacant(Path(images))
        with (
            on_cluster(self.scheduler),
            files.locked(self.folder / STUDY_FILE),
            unzipped(images, labels, circles, study=self.folder) as inputs,
            scan_cache(self.folder) as cache,
            (Store.open if self.exists else Store.create)(self.folder) as store,
        ):
            request = Request(
                *inputs, pattern, options, table or TableOptions(), prefix, same_patients, features
            )
            new_images = import_into(store, request, cache, self.jobs)
            exams = current_exams(store, self.jobs)
            return Imported(
                images=exports.image_table(exams),
                patients=exports.patient_table(store.patients()),
                new_images=new_images,
                marked_images=sum(bool(circles_of(image.regions)) for image in images_of(exams)),
                sick_sides=[
                    side for r in store.patients().values() for side in r.sides if r.sides[side]
                ],
                findings=check_study(store, exams).findings,
                synthetic=store.is_synthetic(),
            )

    def relink(self, old: PathLike, new: PathLike) -> int:
        """Point the study at images that have moved. Unless all are found, nothing changes.

        Args:
            old: Where an imported folder, or a folder above it, was.
            new: Where that folder is now.

        Returns:
            How many images were found there.
        """
        with self._open() as store, files.locked(self.folder / STUDY_FILE):
            return relink(store, os.fspath(old), Path(new), self.jobs)

    def images(self) -> pl.DataFrame:
        """Return a row for each image: patient, visit, view, date, size, unit, camera and more."""
        with self._open() as store:
            return exports.image_table(current_exams(store, self.jobs))

    def patients(self) -> pl.DataFrame:
        """Return ``patient``, ``label``, the table's ``date``, and its further columns."""
        with Store.open(self.folder) as store:
            return exports.patient_table(store.patients())

    def exams(self) -> list[Exam]:
        """Return the exams for `Model.predict`, with drawn circles only if every image has them."""
        with self._open() as store:
            return list(check_images(current_exams(store, self.jobs))[1].exams)

    def check(self) -> list[Finding]:
        """Return what is wrong with the data, and what is set aside."""
        with self._open() as store:
            return check_study(store, current_exams(store, self.jobs)).findings

    def exclude(self, what: str, *, reason: str) -> list[Finding]:
        """Keep a patient or an image out of every result and export.

        Args:
            what: A patient's ID, or an image's name.
            reason: It is stored, and shown in the report.

        Returns:
            The findings that then concern that patient or image.
        """
        with self._open() as store:
            return decide(store, what, Decision(True, reason), self.jobs)

    def include(self, what: str, *, reason: str = "") -> list[Finding]:
        """Take back an `exclude`, or else overrule the checks. It has the same arguments."""
        with self._open() as store:
            return decide(store, what, Decision(False, reason), self.jobs)

    def circles(self, *, located: bool = False) -> pl.DataFrame:
        """Return each usable image's circles: drawn ones where there are any, else located ones.

        Args:
            located: Give the locator's circles for every image.

        Returns:
            ``image, side, x, y, radius, root, source``, and a row without a circle, whose
            ``source`` is ``absent``, where someone declared a breast absent.
        """
        with self._open() as store:
            _, checked = check_images(current_exams(store, self.jobs), drawn=not located)
            measured = measure_study(store, checked, None, self.jobs)
        warn_of_refusals(measured)
        return exports.circle_table(measured)

    def features(self, feature_set: Features = "paper") -> pl.DataFrame:
        """Return the features of each usable image.

        Args:
            feature_set: Names as in ``"paper+thermal"``, or any other ``feature_set`` of `Method`.

        Returns:
            ``image``, ``patient`` and the features. Those of a breast that is not shown are empty.
        """
        feature_set = as_feature_set(feature_set)
        with self._open() as store:
            _, checked = check_images(current_exams(store, self.jobs))
            circles_in_use(checked)
            measured = measure_study(store, checked, feature_set, self.jobs)
        warn_of_refusals(measured)
        if len({m.image.scan.unit for own in measured.values() for m in own if not m.refusal}) > 1:
            log.warning(
                "Some rows are in °C and some in grey levels, and these cannot be compared."
            )
        return FeatureTable.of(measured, feature_set).by_image()

    def patches(
        self,
        out: PathLike,
        *,
        folds: int = Plan.folds,
        seed: int = Plan.seed,
        visits: str = "earliest",
        where: str | None = None,
        protocol: str | None = None,
    ) -> pl.DataFrame:
        """Export the patches, masks, labels and folds of the images that an evaluation uses.

        Args:
            out: The folder that gets ``patches.csv``, and an ``.npz`` file for each image with its
                ``pixels`` and its ``mask``. The other arguments are those of `evaluate`.

        Returns:
            The table of ``patches.csv``: ``file, patient, label, fold`` and more, for each image.
        """
        plan, selection = (
            Plan(folds=folds, repeats=1, seed=seed),
            Selection(visits, where, protocol),
        )
        # The default's features are often cached. Under another name, it keeps a sequence's frames.
        method = as_method("contralateral")
        with self._open() as store:
            ((_, dataset),) = build_datasets(
                store, [method], selection, self.jobs, probes=False, control=False
            )
        return write_patches(dataset, plan, Path(out), self.jobs)

    def evaluate(
        self,
        method: str | Method = DEFAULT,
        *,
        folds: int | None = None,
        repeats: int | None = None,
        seed: int = Plan.seed,
        split: TableLike | None = None,
        visits: str = "earliest",
        where: str | None = None,
        protocol: str | None = None,
        prevalence: float = PREVALENCE,
        permutations: int = 0,
        anonymous: bool = False,
    ) -> Evaluation:
        """Cross-validate by patient, audit the result, and write ``results/``.

        Args:
            method: A name, a method from `make_method`, or a `Method` of your own parts.
            folds: The number of folds; 10 by default.
            repeats: How many cross-validations to average, each with other folds; 3 by default.
            seed: Seeds the folds and the classifier.
            split: In place of random folds: ``"date"``, a covariate, or a table of folds.
            visits: Which usable visits count: ``"earliest"``, ``"latest"`` or ``"all"``.
            where: Selects patients by their covariates, as in ``"age >= 50 and site = 'A'"``.
            protocol: Uses only the ``"static"`` or only the ``"dynamic"`` images.
            prevalence: The share of sick women at which the predictive values are given.
            permutations: How many shuffles of the diagnoses a permutation test makes.
            anonymous: Leave patients' images and IDs out of the results.

        Returns:
            The metrics, the audit and each patient's held-out score.
        """
        method, plan = as_method(method), Plan.of(folds, repeats, seed, split)
        check_prevalence(prevalence)
        command = fitting_command(
            self.folder,
            [method],
            plan,
            Selection(visits, where, protocol),
            prevalence=prevalence,
            permutations=permutations or None,
            anonymous=anonymous,
        )
        with self._open() as store:
            ((method, dataset),) = build_datasets(
                store, [method], Selection(visits, where, protocol), self.jobs
            )
            validator = Validator(plan=plan, jobs=self.jobs, cache=store)
            result = evaluate(
                method, dataset.cohort, validator, prevalence=prevalence, permutations=permutations
            )
        return self._report(result.anonymised() if anonymous else result, dataset, command)

    def validate(
        self,
        model: Model | PathLike,
        *,
        visits: str = "earliest",
        where: str | None = None,
        protocol: str | None = None,
        prevalence: float = PREVALENCE,
        anonymous: bool = False,
    ) -> Evaluation:
        """Evaluate a model from another study on these patients, and write ``results/``.

        Args:
            model: A model, or its file. The other arguments are those of `evaluate`.

        Returns:
            The evaluation of the scores that `predict` gives. Whom it declines is left out.
        """
        command = validating_command(
            self.folder,
            model,
            Selection(visits, where, protocol),
            prevalence=prevalence,
            anonymous=anonymous,
        )
        model = as_model(model)
        command = ONLY_IN_PYTHON if model.method.foreign_steps else command
        check_prevalence(prevalence)
        with self._open() as store:
            prediction, dataset = predict_dataset(
                store, model, Selection(visits, where, protocol), self.jobs
            )
        result = validate_externally(model, prediction, dataset, prevalence=prevalence)
        return self._report(result.anonymised() if anonymous else result, dataset, command)

    def compare(
        self,
        methods: Sequence[str | Method] = COMPARED,
        *,
        folds: int | None = None,
        repeats: int | None = None,
        seed: int = Plan.seed,
        split: TableLike | None = None,
        visits: str = "earliest",
        where: str | None = None,
        protocol: str | None = None,
    ) -> Comparison:
        """Evaluate methods on the same folds, and write ``comparison/``.

        Args:
            methods: Two or more names or methods. The other arguments are those of `evaluate`.

        Returns:
            Each method's figures, and its gain over the first.
        """
        if isinstance(methods, str) or len(methods) < 2:
            raise ValueError(f"methods must be a list of two or more, not {methods!r}.")
        chosen = [as_method(method) for method in methods]
        plan = Plan.of(folds, repeats, seed, split)
        command = fitting_command(self.folder, chosen, plan, Selection(visits, where, protocol))
        with self._open() as store:
            datasets = build_datasets(store, chosen, Selection(visits, where, protocol), self.jobs)
            chosen, cohorts = [m for m, _ in datasets], [each.cohort for _, each in datasets]
            result = compare(chosen, cohorts, Validator(plan=plan, jobs=self.jobs, cache=store))
        save_run(self.folder, comparison_files(result, command), latest=COMPARISON)
        return result

    def train(
        self,
        method: str | Method = DEFAULT,
        *,
        folds: int | None = None,
        repeats: int | None = None,
        seed: int = Plan.seed,
        visits: str = "earliest",
        where: str | None = None,
        protocol: str | None = None,
    ) -> Model:
        """Fit a method on all patients. The arguments are those of `evaluate`.

        Returns:
            The model, which carries the evaluation with the same settings.
        """
        method, plan = as_method(method), Plan.of(folds, repeats, seed, None)
        command = fitting_command(self.folder, [method], plan, Selection(visits, where, protocol))
        with self._open() as store:
            ((method, dataset),) = build_datasets(
                store, [method], Selection(visits, where, protocol), self.jobs
            )
            cohort = dataset.cohort
            result = evaluate(method, cohort, Validator(plan=plan, jobs=self.jobs, cache=store))
            if cohort.circles == DRAWN:  # it must find such circles, and no feature rests on it
                store.forget_locator()
            locator = study_locator(store, self.jobs).whole
        if not has_run(self.folder, METRICS, as_json(result.to_json())):
            # Results that were asked for stay: they may be anonymous, and about to be shared.
            is_first = not (self.folder / RESULTS / "report.html").exists()
            self._report(result, dataset, command, latest=RESULTS if is_first else None)
        images = (dataset.sources[f][1].image for patient in cohort.voters for f in patient.frames)
        return replace(
            Model.fit(method, cohort.voters, seed=seed),
            locator=locator,
            training_hashes=TrainingHashes.of([image.scan for image in images]),
            validation=result.summary(),
            failed_probes=failed_in(result.summary()),
        )

    def cohort(self, method: str | Method = DEFAULT, *, visits: str = "earliest") -> Cohort:
        """Return the patients as a method receives them. The arguments are those of `evaluate`."""
        with self._open() as store:
            methods, selection = [as_method(method)], Selection(visits)
            ((_, own),) = build_datasets(
                store, methods, selection, self.jobs, probes=False, control=False
            )
        return own.cohort

    @contextmanager
    def _open(self) -> Iterator[Store]:
        with Store.open(self.folder) as store, on_cluster(self.scheduler):
            yield store

    def _report(
        self,
        result: Evaluation,
        dataset: Dataset,
        command: Command,
        *,
        latest: str | None = RESULTS,
    ) -> Evaluation:
        pictures = [] if result.anonymous else study_gallery(result.held_out, dataset)
        save_run(self.folder, evaluation_files(result, pictures, command), latest=latest)
        return result

    def _check_vacant(self, images: Path) -> None:
        if self.folder.is_file():
            raise StorageError(f"{self.folder} is a file, and a study is a folder.")
        if self.folder.resolve() == images.resolve():
            raise StorageError(f"{self.folder} holds the images. Give the study its own folder.")
        for taken in filter(Path.exists, map(self.folder.joinpath, (RESULTS, COMPARISON, RUNS))):
            raise StorageError(f"{taken} exists, and a study writes there. Choose another folder.")
