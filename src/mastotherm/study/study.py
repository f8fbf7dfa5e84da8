"""A study: a folder that remembers a cohort and all that was computed from it."""

import logging
from collections.abc import Sequence
from dataclasses import astuple
from pathlib import Path

import numpy as np
import polars as pl

from mastotherm.cohort.folder import STUDY_FILE
from mastotherm.errors import StorageError, name_some
from mastotherm.evaluation.result import Cohort, Evaluation, evaluate, settings_of
from mastotherm.features import FeatureSet, PaperFeatures
from mastotherm.files import PathLike
from mastotherm.methods import Method, make_method
from mastotherm.regions.circle_file import DRAWN, LOCATED
from mastotherm.report.pages import study_page
from mastotherm.scoring.model import Model
from mastotherm.study.importing import Imported, import_into
from mastotherm.study.locating import plan_circles, study_locator, undrawn
from mastotherm.study.measuring import Measurement, current_images, measure
from mastotherm.study.runs import RESULTS, RUNS, find_run, inputs_key, save_run
from mastotherm.study.samples import study_samples
from mastotherm.study.selection import VISIT_RULES, choose_patients, refuse_copies, visits_of
from mastotherm.study.store import Store
from mastotherm.thermogram import Side, View

log = logging.getLogger(__name__)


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
        self, images: PathLike, *, labels: PathLike | None = None, circles: PathLike | None = None
    ) -> Imported:
        """Add a folder of images, making the study if need be. An error changes nothing."""
        if is_new := not self.exists:
            self._check_vacant(Path(images))
        with (Store.blank if is_new else Store.open)(self.folder) as store:
            imported = import_into(
                store,
                Path(images),
                labels=Path(labels) if labels else None,
                circles=Path(circles) if circles else None,
                jobs=self.jobs,
            )
            if is_new:
                store.save()
        return imported

    def circles(self, *, located: bool = False) -> pl.DataFrame:
        """Every image's circles: drawn where there are any, unless ``located`` asks otherwise."""
        with Store.open(self.folder) as store:
            images = current_images(store, self.jobs)
            drawn = {} if located else store.drawn_circles()
            taught = study_locator(store, self.jobs) if undrawn(images, drawn) else None
            wanted = [
                Measurement(
                    image=image,
                    circles=drawn.get(image.id, {}),
                    locator=taught.for_patient(image.identity.patient) if taught else None,
                )
                for image in images
            ]
            measured = measure(store, wanted, None, self.jobs)
        _warn_of_refusals(measured)
        rows = [
            (
                *(each.image.name, str(side), *astuple(circle), str(each.image.root)),
                DRAWN if side in drawn.get(each.image.id, {}) else LOCATED,
            )
            for each in measured
            for side, circle in sorted(each.circles.items())
        ]
        columns = ["image", "side", "x", "y", "radius", "root", "source"]
        return pl.DataFrame(rows, schema=columns, orient="row")

    def features(self, feature_set: FeatureSet | None = None) -> pl.DataFrame:
        """A row for each image. In a side view, the far breast's columns are empty."""
        feature_set = feature_set or PaperFeatures()
        with Store.open(self.folder) as store:
            wanted, _, _ = plan_circles(store, current_images(store, self.jobs), self.jobs)
            measured = measure(store, wanted, feature_set, self.jobs)
        _warn_of_refusals(measured)
        return _feature_table([each for each in measured if not each.refusal], feature_set)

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
        validation = (
            find_run(self.folder, key)
            or self._evaluate(method, cohort, measured, folds, seed).to_json()
        )
        # A model is for sharing, so it names no patient.
        validation = {name: validation[name] for name in validation.keys() - {"left_out", "inputs"}}
        with Store.open(self.folder) as store:
            locator = study_locator(store, self.jobs).whole
        fitted = method.fit(cohort.having(cohort.groups), seed=seed)
        return Model(method=fitted, locator=locator, validation=dict(sorted(validation.items())))

    def cohort(self, method: str | Method = "paper", *, visits: str = "earliest") -> Cohort:
        """The patients as a method receives them, for analyses of your own."""
        return self._cohort(make_method(method), visits)[0]

    def _cohort(self, method: Method, visits: str) -> tuple[Cohort, list[Measurement]]:
        if visits not in VISIT_RULES:
            raise ValueError(f"visits must be one of {', '.join(VISIT_RULES)}, not {visits!r}.")
        with Store.open(self.folder) as store:
            wanted, circles, dice = plan_circles(store, current_images(store, self.jobs), self.jobs)
            labels, synthetic = store.labels(), store.is_synthetic()
            measured = refuse_copies(measure(store, wanted, method.feature_set, self.jobs), labels)
        _warn_of_refusals(measured)
        patients, left_out = choose_patients(visits_of(measured), labels, visits)
        cohort = Cohort(
            patients=patients,
            left_out=left_out,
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
            raise StorageError(
                f"{self.folder} holds the images. Give the study a folder of its own."
            )
        for name in (RESULTS, RUNS):
            if (self.folder / name).exists():
                raise StorageError(
                    f"{self.folder / name} exists, and a study would write there. "
                    "Choose another folder."
                )


def _warn_of_refusals(measured: Sequence[Measurement]) -> None:
    names: dict[str, list[str]] = {}
    for each in measured:
        if each.refusal:
            names.setdefault(each.refusal, []).append(each.image.name)
    for reason, images in names.items():
        log.warning("Left out %s: %s", name_some(images, most=3), reason)


def _feature_table(measured: Sequence[Measurement], feature_set: FeatureSet) -> pl.DataFrame:
    names = feature_set.names(tuple(Side))
    position = {name: index for index, name in enumerate(names)}
    columns_of = {view: [position[name] for name in feature_set.names(view.sides)] for view in View}
    values = np.full((len(measured), len(names)), np.nan, np.float32)
    for row, each in zip(values, measured, strict=True):
        row[columns_of[each.image.identity.view]] = each.features
    rows = [(each.image.name, each.image.identity.patient) for each in measured]
    table = pl.DataFrame(rows, schema={"image": str, "patient": str}, orient="row")
    return table.hstack(pl.DataFrame(values, schema=names, orient="row").fill_nan(None))
