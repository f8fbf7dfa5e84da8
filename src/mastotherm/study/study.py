"""A study: a folder that remembers a cohort and all that was computed from it."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from mastotherm import files
from mastotherm.cohort.folder import STUDY_FILE
from mastotherm.errors import StorageError
from mastotherm.evaluation.cohort import Cohort
from mastotherm.evaluation.comparison import Comparison, compare
from mastotherm.evaluation.cross_validation import Validator
from mastotherm.evaluation.evaluating import evaluate
from mastotherm.evaluation.result import PREVALENCE, Evaluation
from mastotherm.evaluation.splits import Plan
from mastotherm.features import FeatureSet
from mastotherm.features.catalogue import feature_set_named
from mastotherm.files import PathLike
from mastotherm.methods import Method, as_method
from mastotherm.methods.catalogue import COMPARED, DEFAULT
from mastotherm.options import ImageOptions, TableOptions
from mastotherm.parallel import on_cluster
from mastotherm.quality.findings import Finding
from mastotherm.regions.circle_files import DRAWN
from mastotherm.report.outputs import METRICS, as_json, comparison_files, evaluation_files
from mastotherm.scoring.external import validate_externally
from mastotherm.scoring.familiarity import Familiarity
from mastotherm.scoring.memory import Memory
from mastotherm.scoring.model import Model, as_model
from mastotherm.statistics.metrics import check_prevalence
from mastotherm.study import exports
from mastotherm.study.checking import check_cohort, check_images
from mastotherm.study.deciding import decide
from mastotherm.study.gathering import Gathered, gather, gather_for_model, warn_of_refusals
from mastotherm.study.importing import Request, import_into
from mastotherm.study.locating import plan_circles, plan_export, study_locator
from mastotherm.study.measuring import measure, set_aside
from mastotherm.study.records import Decision
from mastotherm.study.relinking import relink
from mastotherm.study.runs import COMPARISON, RESULTS, RUNS, has_run, save_run
from mastotherm.study.samples import study_samples
from mastotherm.study.store import Store, StoredSignatures


@dataclass(frozen=True, kw_only=True, eq=False)
class Imported:
    """What the study holds after an import."""

    images: pl.DataFrame
    patients: pl.DataFrame
    new_images: int
    marked_images: int
    findings: Sequence[Finding]
    synthetic: bool


class Study:
    """Each method does whatever earlier step is missing, and none twice.

    ``jobs`` is the number of processes, by default one for each core. With the address of a Dask
    ``scheduler``, its workers read and measure the images. No result depends on either.
    """

    def __init__(
        self, folder: PathLike, *, jobs: int | None = None, scheduler: str | None = None
    ) -> None:
        if jobs is not None and jobs < 1:
            raise ValueError(f"jobs must be 1 or more, not {jobs!r}.")
        self.folder = Path(folder)
        self.jobs = jobs
        self.scheduler = scheduler

    def __repr__(self) -> str:
        return f"Study({str(self.folder)!r})"

    @property
    def exists(self) -> bool:
        return (self.folder / STUDY_FILE).exists()

    @property
    def synthetic(self) -> bool:
        with Store.open(self.folder) as store:
            return store.is_synthetic()

    def import_images(
        self,
        images: PathLike,
        *,
        labels: PathLike | None = None,
        circles: PathLike | None = None,
        pattern: str | None = None,
        options: ImageOptions | None = None,
        table: TableOptions | None = None,
    ) -> Imported:
        """Add a folder of images, making the study if need be. An error changes nothing.

        A bad file is no error: it is set aside, and among the findings.
        """
        request = Request(
            images=Path(images),
            labels=Path(labels) if labels else None,
            circles=Path(circles) if circles else None,
            pattern=pattern,
            options=options,
            table=table or TableOptions(),
        )
        if not self.exists:
            self._check_vacant(request.images)
        with self._to_import() as store:
            before = store.image_ids()
            import_into(store, request, self.jobs)
            checked, drawn = check_cohort(store, self.jobs), store.drawn_circles()
            return Imported(
                images=exports.image_table(checked.images),
                patients=exports.patient_table(checked.records),
                new_images=sum(image.id not in before for image in checked.images),
                marked_images=sum(image.id in drawn for image in checked.images),
                findings=checked.findings,
                synthetic=store.is_synthetic(),
            )

    def relink(self, old: PathLike, new: PathLike) -> int:
        """The images have moved: what was at or below ``old`` is now at or below ``new``.

        Returns how many it found there. Unless that is all of them, nothing changes.
        """
        with self._open() as store, files.locked(self.folder / STUDY_FILE):
            return relink(store, os.fspath(old), Path(new), self.jobs)

    def images(self) -> pl.DataFrame:
        """What was understood of each image: patient, visit, view, date, size, unit, camera."""
        with self._open() as store:
            return exports.image_table(check_images(store, self.jobs).images)

    def patients(self) -> pl.DataFrame:
        """``patient``, ``label``, the table's ``date``, and its further columns."""
        with Store.open(self.folder) as store:
            return exports.patient_table(store.patients())

    def check(self) -> list[Finding]:
        """What is wrong with the data, and what is set aside."""
        with self._open() as store:
            return check_cohort(store, self.jobs).findings

    def exclude(self, what: str, *, reason: str) -> list[Finding]:
        """Set a patient or an image aside. Returns the findings that then concern her."""
        with self._open() as store:
            return decide(store, what, Decision(True, reason), self.jobs)

    def include(self, what: str, *, reason: str = "") -> list[Finding]:
        """Overrule the exclusion of a patient or an image. Returns as `exclude` does."""
        with self._open() as store:
            return decide(store, what, Decision(False, reason), self.jobs)

    def circles(self, *, located: bool = False) -> pl.DataFrame:
        """Every usable image's circles: drawn where there are any, unless ``located``."""
        with self._open() as store:
            checked = check_images(store, self.jobs)
            drawn = {} if located else store.drawn_circles()
            wanted = plan_export(store, checked.usable, drawn, self.jobs)
            measured, marked = measure(store, wanted, None, self.jobs), store.journal.marked()
        warn_of_refusals(measured + set_aside(checked.refused))
        return exports.circle_table(measured, drawn, marked)

    def features(self, feature_set: str | FeatureSet = "paper") -> pl.DataFrame:
        """A row for each usable image. In a side view, the far breast's columns are empty."""
        if isinstance(feature_set, str):
            feature_set = feature_set_named(feature_set)
        with self._open() as store:
            checked = check_images(store, self.jobs)
            wanted, _, _ = plan_circles(store, checked.usable, self.jobs)
            measured = measure(store, wanted, feature_set, self.jobs)
        warn_of_refusals(measured + set_aside(checked.refused))
        return exports.feature_table([each for each in measured if not each.refusal], feature_set)

    def evaluate(
        self,
        method: str | Method = DEFAULT,
        *,
        folds: int = Plan.folds,
        repeats: int = Plan.repeats,
        seed: int = Plan.seed,
        split: str | Path | None = None,
        visits: str = "earliest",
        prevalence: float = PREVALENCE,
        permutations: int = 0,
        anonymous: bool = False,
    ) -> Evaluation:
        """Cross-validate by patient, audit, and write ``results/`` and a folder under ``runs/``."""
        method, plan = as_method(method), Plan(folds=folds, repeats=repeats, seed=seed, split=split)
        check_prevalence(prevalence)
        with self._open() as store:
            (gathered,) = gather(store, [method], visits, self.jobs)
            validator = Validator(plan=plan, jobs=self.jobs, cache=store)
            result = evaluate(
                method, gathered.cohort, validator, prevalence=prevalence, permutations=permutations
            )
            return self._report(result.anonymised() if anonymous else result, gathered)

    def validate(
        self,
        model: Model | PathLike,
        *,
        visits: str = "earliest",
        prevalence: float = PREVALENCE,
        anonymous: bool = False,
    ) -> Evaluation:
        """Evaluate a model from another study on these patients. Writes as `evaluate` does."""
        model = as_model(model)
        check_prevalence(prevalence)
        with self._open() as store:
            gathered = gather_for_model(store, model, visits, self.jobs)
            trained_on = {
                image.identity.patient
                for image in (each.image for each in gathered.measured)
                if image.content.digest and model.memory.recognises(store.signature(image))
            }
            result = validate_externally(model, gathered.cohort, trained_on, prevalence=prevalence)
            return self._report(result.anonymised() if anonymous else result, gathered)

    def compare(
        self,
        methods: Sequence[str | Method] = COMPARED,
        *,
        folds: int = Plan.folds,
        repeats: int = Plan.repeats,
        seed: int = Plan.seed,
        split: str | Path | None = None,
        visits: str = "earliest",
    ) -> Comparison:
        """Each method against the first, on the same folds. Writes ``comparison/`` and a run."""
        if isinstance(methods, str) or len(methods) < 2:
            raise ValueError(f"methods must be a list of two or more, not {methods!r}.")
        contenders = [as_method(method) for method in methods]
        plan = Plan(folds=folds, repeats=repeats, seed=seed, split=split)
        with self._open() as store:
            cohorts = [each.cohort for each in gather(store, contenders, visits, self.jobs)]
            result = compare(contenders, cohorts, Validator(plan=plan, jobs=self.jobs, cache=store))
        save_run(self.folder, comparison_files(result), latest=COMPARISON)
        return result

    def train(
        self,
        method: str | Method = DEFAULT,
        *,
        folds: int = Plan.folds,
        repeats: int = Plan.repeats,
        seed: int = Plan.seed,
        visits: str = "earliest",
    ) -> Model:
        """Fit on all patients. The model carries the evaluation with the same settings."""
        method, plan = as_method(method), Plan(folds=folds, repeats=repeats, seed=seed)
        with self._open() as store:
            (gathered,) = gather(store, [method], visits, self.jobs)
            cohort = gathered.cohort
            result = evaluate(method, cohort, Validator(plan=plan, jobs=self.jobs, cache=store))
            if cohort.circles == DRAWN:  # it must find such circles, and no feature rests on it
                store.forget_locator()
            locator = study_locator(store, self.jobs).whole
            memory = Memory.of(StoredSignatures(store, gathered.images_of(cohort.voters)))
            if not has_run(self.folder, METRICS, as_json(result.to_json())):
                # Results that were asked for stay: they may be anonymous, and about to be shared.
                is_first = not (self.folder / RESULTS / "report.html").exists()
                self._report(result, gathered, latest=RESULTS if is_first else None)
        return Model(
            method=method.fit(cohort.voters, seed=seed),
            locator=locator,
            familiarity=Familiarity.of(cohort.voters, method.feature_set),
            memory=memory,
            validation=result.summary(),
        )

    def cohort(self, method: str | Method = DEFAULT, *, visits: str = "earliest") -> Cohort:
        """The patients as a method receives them, for analyses of your own."""
        with self._open() as store:
            return gather(store, [as_method(method)], visits, self.jobs)[0].cohort

    @contextmanager
    def _open(self) -> Iterator[Store]:
        with Store.open(self.folder) as store, on_cluster(self.scheduler):
            yield store

    @contextmanager
    def _to_import(self) -> Iterator[Store]:
        """One import at a time. A new study gets its file's name only once it is whole."""
        path, draft = self.folder / STUDY_FILE, self.folder / ".importing.sqlite"
        with on_cluster(self.scheduler), files.locked(path):
            is_new = not self.exists
            with Store.draft(self.folder, draft) if is_new else Store.open(self.folder) as store:
                yield store
                store.forget_scans()
            if is_new:
                draft.rename(path)

    def _report(
        self, result: Evaluation, gathered: Gathered, *, latest: str | None = RESULTS
    ) -> Evaluation:
        pictures = [] if result.anonymous else study_samples(result, gathered.measured)
        save_run(self.folder, evaluation_files(result, pictures), latest=latest)
        return result

    def _check_vacant(self, images: Path) -> None:
        if self.folder.is_file():
            raise StorageError(f"{self.folder} is a file, and a study is a folder.")
        if self.folder.resolve() == images.resolve():
            raise StorageError(f"{self.folder} holds the images. Give the study its own folder.")
        for taken in filter(
            Path.exists, (self.folder / name for name in (RESULTS, COMPARISON, RUNS))
        ):
            raise StorageError(f"{taken} exists, and a study writes there. Choose another folder.")
