"""A study: a folder that remembers a cohort and all that was computed from it."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from mastotherm.cohort.folder import STUDY_FILE
from mastotherm.errors import StorageError, name_some
from mastotherm.evaluation.result import Cohort, Evaluation, evaluate, settings_of
from mastotherm.features import FeatureSet, PaperFeatures
from mastotherm.files import PathLike
from mastotherm.methods import Method, make_method
from mastotherm.options import ImageOptions, TableOptions
from mastotherm.quality.findings import Finding
from mastotherm.regions.circle_files import DRAWN
from mastotherm.report.pages import study_page
from mastotherm.scoring.familiarity import Familiarity
from mastotherm.scoring.model import Model
from mastotherm.study import exports
from mastotherm.study.checking import check_cohort, check_images
from mastotherm.study.deciding import decide
from mastotherm.study.importing import Request, import_into
from mastotherm.study.locating import plan_circles, study_locator, undrawn
from mastotherm.study.measuring import Measurement, measure, set_aside
from mastotherm.study.records import Decision
from mastotherm.study.runs import RESULTS, RUNS, find_run, inputs_key, save_run
from mastotherm.study.samples import study_samples
from mastotherm.study.selection import VISIT_RULES, choose_patients, visits_of
from mastotherm.study.store import Store

log = logging.getLogger(__name__)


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

    ``jobs`` is the number of processes, by default one for each core. No result depends on it.
    """

    def __init__(self, folder: PathLike, *, jobs: int | None = None) -> None:
        if jobs is not None and jobs < 1:
            raise ValueError(f"jobs must be 1 or more, not {jobs!r}.")
        self.folder = Path(folder)
        self.jobs = jobs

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
        if is_new := not self.exists:
            self._check_vacant(request.images)
        with (Store.blank if is_new else Store.open)(self.folder) as store:
            before = set(store.images())
            import_into(store, request, self.jobs)
            checked, drawn = check_cohort(store, self.jobs), store.drawn_circles()
            if is_new:
                store.save()
            return Imported(
                images=exports.image_table(checked.images),
                patients=exports.patient_table(checked.records),
                new_images=len(set(checked.images) - before),
                marked_images=sum(image.id in drawn for image in checked.images),
                findings=checked.findings,
                synthetic=store.is_synthetic(),
            )

    def images(self) -> pl.DataFrame:
        """What was understood of each image: patient, visit, view, date, size, unit, camera."""
        with Store.open(self.folder) as store:
            return exports.image_table(check_images(store, self.jobs).images)

    def patients(self) -> pl.DataFrame:
        """``patient``, ``label``, the table's ``date``, and its further columns."""
        with Store.open(self.folder) as store:
            return exports.patient_table(store.patients())

    def check(self) -> list[Finding]:
        """What is wrong with the data, and what is set aside."""
        with Store.open(self.folder) as store:
            return check_cohort(store, self.jobs).findings

    def exclude(self, what: str, *, reason: str) -> list[Finding]:
        """Set a patient or an image aside. Returns the findings that then concern her."""
        with Store.open(self.folder) as store:
            return decide(store, what, Decision(True, reason), self.jobs)

    def include(self, what: str, *, reason: str = "") -> list[Finding]:
        """Overrule the exclusion of a patient or an image. Returns as `exclude` does."""
        with Store.open(self.folder) as store:
            return decide(store, what, Decision(False, reason), self.jobs)

    def circles(self, *, located: bool = False) -> pl.DataFrame:
        """Every usable image's circles: drawn where there are any, unless ``located``."""
        with Store.open(self.folder) as store:
            checked = check_images(store, self.jobs)
            drawn = {} if located else store.drawn_circles()
            taught = study_locator(store, self.jobs) if undrawn(checked.usable, drawn) else None
            wanted = [
                Measurement(
                    image=image,
                    circles=drawn.get(image.id, {}),
                    locator=taught.for_patient(image.identity.patient) if taught else None,
                )
                for image in checked.usable
            ]
            measured = measure(store, wanted, None, self.jobs)
        _warn_of_refusals(measured + set_aside(checked.refused))
        return exports.circle_table(measured, drawn)

    def features(self, feature_set: FeatureSet | None = None) -> pl.DataFrame:
        """A row for each usable image. In a side view, the far breast's columns are empty."""
        feature_set = feature_set or PaperFeatures()
        with Store.open(self.folder) as store:
            checked = check_images(store, self.jobs)
            wanted, _, _ = plan_circles(store, checked.usable, self.jobs)
            measured = measure(store, wanted, feature_set, self.jobs)
        _warn_of_refusals(measured + set_aside(checked.refused))
        return exports.feature_table([each for each in measured if not each.refusal], feature_set)

    def evaluate(
        self,
        method: str | Method = "paper",
        *,
        folds: int = 10,
        seed: int = 0,
        visits: str = "earliest",
    ) -> Evaluation:
        """Cross-validate by patient, and write ``results/`` and a new folder under ``runs/``."""
        method = make_method(method)
        return self._evaluate(method, *self._cohort(method, visits), folds, seed)

    def train(
        self,
        method: str | Method = "paper",
        *,
        folds: int = 10,
        seed: int = 0,
        visits: str = "earliest",
    ) -> Model:
        """Fit on all patients. The model carries the evaluation with the same settings."""
        method = make_method(method)
        cohort, measured = self._cohort(method, visits)
        key = inputs_key(cohort, settings_of(method, cohort, folds=folds, seed=seed))
        run = (
            find_run(self.folder, key)
            or self._evaluate(method, cohort, measured, folds, seed).to_json()
        )
        with Store.open(self.folder) as store:
            if cohort.circles == DRAWN:  # it must find such circles, and no feature rests on it
                store.forget_locator()
            locator = study_locator(store, self.jobs).whole
        voters = cohort.having(cohort.groups)
        return Model(
            method=method.fit(voters, seed=seed),
            locator=locator,
            familiarity=Familiarity.of(voters),
            # A model is for sharing, so it names no patient.
            validation={name: run[name] for name in run if name not in ("left_out", "inputs")},
        )

    def cohort(self, method: str | Method = "paper", *, visits: str = "earliest") -> Cohort:
        """The patients as a method receives them, for analyses of your own."""
        return self._cohort(make_method(method), visits)[0]

    def _cohort(self, method: Method, visits: str) -> tuple[Cohort, list[Measurement]]:
        if visits not in VISIT_RULES:
            raise ValueError(f"visits must be one of {', '.join(VISIT_RULES)}, not {visits!r}.")
        with Store.open(self.folder) as store:
            checked, synthetic = check_cohort(store, self.jobs), store.is_synthetic()
            wanted, circles, dice = plan_circles(store, checked.usable, self.jobs)
            measured = measure(store, wanted, method.feature_set, self.jobs)
        _warn_of_refusals(measured := measured + set_aside(checked.refused))
        seen = visits_of(measured, checked.records)
        patients, left_out = choose_patients(seen, checked.records, checked.barred, visits)
        cohort = Cohort(
            patients=patients,
            left_out=left_out,
            findings=checked.findings,
            circles=circles,
            visits=visits,
            locator_dice=dice,
            synthetic=synthetic,
        )
        return cohort, measured

    def _evaluate(
        self, method: Method, cohort: Cohort, measured: Sequence[Measurement], folds: int, seed: int
    ) -> Evaluation:
        result = evaluate(method, cohort, folds=folds, seed=seed, jobs=self.jobs)
        report = study_page(result, study_samples(cohort, measured))
        save_run(self.folder, result, report, inputs_key(cohort, dict(result.settings)))
        return result

    def _check_vacant(self, images: Path) -> None:
        if self.folder.is_file():
            raise StorageError(f"{self.folder} is a file, and a study is a folder.")
        if self.folder.resolve() == images.resolve():
            raise StorageError(f"{self.folder} holds the images. Give the study its own folder.")
        for taken in filter(Path.exists, (self.folder / RESULTS, self.folder / RUNS)):
            raise StorageError(f"{taken} exists, and a study writes there. Choose another folder.")


def _warn_of_refusals(measured: Sequence[Measurement]) -> None:
    names: dict[str, list[str]] = {}
    for each in measured:
        if each.refusal:
            names.setdefault(each.refusal, []).append(each.image.name)
    for reason, images in names.items():
        log.warning("Left out %s: %s", name_some(images, most=3), reason)
