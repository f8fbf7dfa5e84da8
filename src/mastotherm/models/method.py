"""A method: features, a classifier for each view group, and the way to a patient's score."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import astuple, dataclass, field, replace
from itertools import compress
from statistics import median_low
from typing import Any, Self, cast

import numpy as np

from mastotherm.core.display import Facts, Summarised
from mastotherm.core.fingerprints import is_cacheable
from mastotherm.core.types import Doubles, Floats, Side
from mastotherm.features import FeatureSet
from mastotherm.features.catalogue import Features, as_feature_set, feature_set_from, settings_of
from mastotherm.features.stable import StableFeatures
from mastotherm.io.archive import Arrays, nested, under
from mastotherm.models.balancing import balancing_weights
from mastotherm.models.calibration import Calibration
from mastotherm.models.classifiers import CLASSIFIERS, as_classifier
from mastotherm.models.classifiers.base import Classifier, Examples
from mastotherm.models.classifiers.contralateral import Contralateral
from mastotherm.models.classifiers.scikit import Estimator
from mastotherm.models.pairing import NEAR, both_ways, symmetric, symmetric_names
from mastotherm.models.patients import Frame, Patient, Score, groups_of, is_paired, labels_of, vote
from mastotherm.statistics.folds import FEWEST, patient_folds

INNER_FOLDS = 5
MAX_COPIES = 50
_SELECTED = "selected"


class _Converted[Given, Kept]:
    """A required field of a dataclass, which takes several types and holds one."""

    def __init__(self, convert: Callable[[Given], Kept]) -> None:
        self._convert = convert

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, instance: object, owner: type) -> Kept:
        if instance is None:  # so that the dataclass finds no default
            raise AttributeError(self._name)
        return cast(Kept, vars(instance)[self._name])

    def __set__(self, instance: object, value: Given) -> None:
        vars(instance)[self._name] = self._convert(value)


@dataclass(frozen=True, kw_only=True, repr=False)
class Method(Summarised):
    """Settings, and after `fit` also what was learnt. `make_method` makes one by name.

    Attributes:
        name: What reports call it. By default it is made from the classifier and the features.
        feature_set: Names as in ``"paper+thermal"``, a `FeatureSet`, a function from one breast's
            ``(pixels, mask)`` to a dict of numbers, or a list of these.
        classifier: A name such as ``"logistic"``, a `Classifier`, or any scikit-learn classifier
            or pipeline.

    Example:
        >>> from sklearn.naive_bayes import GaussianNB
        >>> def warmth(pixels, mask):
        ...     return {"mean": pixels[mask].mean()}
        >>> Method(classifier=GaussianNB(), feature_set=warmth).name
        'GaussianNB:warmth'
    """

    name: str = ""
    feature_set: _Converted[Features, FeatureSet] = _Converted(as_feature_set)
    classifier: _Converted[str | Classifier | Estimator, Classifier] = _Converted(as_classifier)
    #: Whether the classifier sees the breasts' mean and difference, and not left and right.
    #: None means yes, if the classifier can.
    symmetric: bool | None = None
    #: If not, a patient's images simply vote.
    calibrated: bool = True
    #: The threshold's target. None balances sensitivity and specificity.
    sensitivity: float | None = None
    #: Covariates, such as "date", that training must not profit from.
    balance_on: Sequence[str] = ()
    #: How many perturbed copies of each image join the training.
    augment: int = 0
    #: How many features to keep for the classifier, chosen on the training patients. None is all.
    select: int | None = None
    learnt: Mapping[str, Arrays] = field(default_factory=dict, repr=False, compare=False)
    selected: Arrays = field(default_factory=dict, repr=False, compare=False)
    #: By group, what a classifier that `learns_sides` learnt in its second fit.
    learnt_sides: Mapping[str, Arrays] = field(default_factory=dict, repr=False, compare=False)
    calibration: Calibration | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        if not self.name:
            object.__setattr__(self, "name", f"{self.classifier.title}:{self.feature_set.title}")
        if self.symmetric is None:
            takes_both = self.classifier.takes_pixels or self.classifier.takes_sides
            object.__setattr__(self, "symmetric", not takes_both)
        if self.sensitivity is not None and not 0 < self.sensitivity < 1:
            raise ValueError(f"sensitivity must be between 0 and 1, not {self.sensitivity!r}.")
        if self.sensitivity and not self.calibrated:
            raise ValueError(f"method {self.name} is a plain vote, with no threshold to aim.")
        if isinstance(self.balance_on, str):
            raise ValueError(f"balance_on must be a list of names, as in [{self.balance_on!r}].")
        if self.augment not in range(MAX_COPIES + 1):
            raise ValueError(f"augment must be from 0 to {MAX_COPIES}, not {self.augment!r}.")
        if self.select is not None and not (isinstance(self.select, int) and self.select > 0):
            raise ValueError(f"select must be a whole number from 1, not {self.select!r}.")
        rearranged = self.feature_set.name != "pixels" or self.symmetric or self.select
        if self.classifier.takes_pixels and rearranged:
            raise ValueError(f"{self.classifier.name} takes the breasts' pixels, and no features.")
        if self.classifier.takes_sides and (self.symmetric or self.select):
            raise ValueError(
                f"{self.classifier.name} takes all of each breast's own features.\n"
                "To select some, choose another method, such as logistic."
            )
        if (
            self.classifier.name == Contralateral.name
            and StableFeatures() not in self.feature_set.parts
        ):
            raise ValueError(f"{self.classifier.name} needs the feature set {StableFeatures.name}.")

    def _facts(self) -> Facts:
        return {
            "name": self.name,
            "features": self.feature_set.title,
            "classifier": self.classifier.describe(),
            "fitted for": ", ".join(self.learnt) or None,
        }

    @property
    def compares_breasts(self) -> bool:
        """Whether its score rests on the difference between left and right."""
        own = self.classifier
        return self.symmetric or own.takes_sides or own.takes_pixels or own.learns_sides

    @property
    def foreign_steps(self) -> list[Classifier | FeatureSet]:
        """The parts that are a user's own code, which no model file can hold."""
        steps: list[Classifier | FeatureSet] = [self.classifier, *self.feature_set.parts]
        return [step for step in steps if not is_cacheable(step)]

    @property
    def settings(self) -> dict[str, Any]:
        """As JSON: all that `restore` needs besides the arrays."""
        return {
            "method": self.name,
            "features": settings_of(self.feature_set),
            "classifier": self.classifier.settings,
            "symmetric": self.symmetric,
            "calibrated": self.calibrated,
            "sensitivity": self.sensitivity,
            "balance_on": list(self.balance_on),
            "augment": self.augment,
            "select": self.select,
        }

    def arrays(self) -> Arrays:
        """Return all that was learnt, as plain arrays."""
        line = {"calibration": np.array(astuple(self.calibration))} if self.calibration else {}
        return {**nested({**self.learnt, _SELECTED: self.selected}), **line}

    @classmethod
    def restore(cls, settings: Mapping[str, Any], arrays: Arrays) -> Self:
        """Rebuild a fitted method. Damage raises ValueError, LookupError or TypeError."""
        plain = ("symmetric", "calibrated", "sensitivity", "balance_on", "augment")
        groups = sorted({name.partition("/")[0] for name in arrays if "/" in name} - {_SELECTED})
        own = dict(settings["classifier"])
        method = cls(
            name=str(settings["method"]),
            feature_set=feature_set_from(settings["features"]),
            classifier=CLASSIFIERS[own.pop("name")](**own),
            **{name: settings[name] for name in plain},
            select=settings.get("select"),
            selected=under(_SELECTED, arrays),
            learnt={group: under(group, arrays) for group in groups},
            calibration=Calibration(*arrays["calibration"]) if settings["calibrated"] else None,
        )
        for group, learnt in method.learnt.items():  # a trial, so that damage shows at once
            whole = np.zeros((1, len(method._all_columns(group))), np.float32)
            blank = whole.take(method.selected[group], 1) if method.selected else whole
            method.classifier.contributions(learnt, blank)
            if not 0 <= method.classifier.probabilities(learnt, blank).item() <= 1:
                raise ValueError("its classifier gives no probability")
        return method

    def fit(self, patients: Sequence[Patient], *, seed: int) -> Self:
        """Return a copy that is fitted to these patients."""
        weights = balancing_weights(patients, self.balance_on)
        fitted = self._fit(patients, weights, seed)
        if not self.calibrated:
            return fitted
        labels, scores = labels_of(patients), np.empty(len(patients))
        fold_of = patient_folds(labels, folds=min(INNER_FOLDS, *np.bincount(labels)), seed=seed)
        draft = replace(self, classifier=self.classifier.draft())
        for fold in np.unique(fold_of):
            out = fold_of == fold
            inner = draft._fit(list(compress(patients, ~out)), weights[~out], seed)
            scores[out] = [each.probability for each in inner.score(list(compress(patients, out)))]
        line = Calibration.fit(scores, labels, weights, self.sensitivity)
        return replace(fitted, calibration=line)

    def score(self, patients: Sequence[Patient]) -> list[Score]:
        """Score patients who have frames, all of them in view groups that were fitted."""
        probability, leaning = dict[Frame, float](), dict[Frame, float]()
        for group, frames, rows in self._by_group(patients):
            scores = self.classifier.probabilities(self.learnt[group], rows)
            probability.update(zip(frames, scores.tolist(), strict=True))
            if self.classifier.takes_sides and is_paired(group):
                excess = self.classifier.left_less_right(self.learnt[group], rows)
                leaning.update(zip(frames, excess.tolist(), strict=True))
            elif learnt := self.learnt_sides.get(group):
                rows = both_ways(np.array([frame.features for frame in frames]))
                left, right = np.split(self.classifier.probabilities(learnt, rows), 2)
                leaning.update(zip(frames, (left - right).tolist(), strict=True))
        votes = [vote(p, [probability[frame] for frame in p.frames], leaning) for p in patients]
        return list(map(self.calibration.apply, votes)) if self.calibration else votes

    def explain(self, patients: Sequence[Patient]) -> Doubles:
        """Return how far each feature, of both breasts together, moves each raw score.

        A row for each patient, and a column for each of ``feature_set.breast_names(paired=True)``.
        """
        column = {name: i for i, name in enumerate(self.feature_set.breast_names(paired=True))}
        owner = {
            frame: (row, share)
            for row, patient in enumerate(patients)
            for frame, share in zip(patient.frames, patient.shares, strict=True)
        }
        totals = np.zeros((len(patients), len(column)))
        for group, frames, rows in self._by_group(patients):
            own = [column[n] for n in self.feature_set.breast_names(paired=is_paired(group))]
            moves = np.zeros((len(rows), len(frames[0].features)))
            kept = self.selected.get(group, slice(None))
            moves[:, kept] = self.classifier.contributions(self.learnt[group], rows)
            for frame, move in zip(frames, moves, strict=True):
                row, share = owner[frame]
                totals[row, own] += share * move.reshape(-1, len(own)).sum(axis=0)
        return totals

    def columns(self, group: str) -> list[str]:
        """Return the names of what a group's classifier sees."""
        names = self._all_columns(group)
        return [names[index] for index in self.selected.get(group, range(len(names)))]

    def _all_columns(self, group: str) -> list[str]:
        names = self.feature_set.breast_names(paired=is_paired(group))
        if not is_paired(group):
            return [f"{NEAR}_{name}" for name in names]
        return symmetric_names(names) if self.symmetric else self.feature_set.names(tuple(Side))

    def examples(self, patients: Sequence[Patient], weights: Doubles, group: str) -> Examples:
        """Return a view group's training images, in which a patient's rows share her weight."""
        own = [
            [row for f in p.frames if f.group == group for row in (f.features, *f.augmented)]
            for p in patients
        ]
        sizes = np.array([len(rows) for rows in own])
        sides = [  # a perturbed copy may be mirrored, so its side is unknown
            {Side.LEFT: 1, Side.RIGHT: -1, None: 0}[side]
            for p in patients
            for f in p.only([group]).frames
            for side in (p.sick_side, *[None] * len(f.augmented))
        ]
        shares = np.repeat(weights / np.maximum(sizes, 1), sizes)
        return Examples(
            features=self._arranged([row for rows in own for row in rows], group),
            names=self._all_columns(group),
            labels=np.repeat(labels_of(patients), sizes),
            weights=shares * (np.count_nonzero(sizes) / shares.sum()),
            sides=np.array(sides),
            usual_rows=median_low(filter(None, sizes.tolist())),
        )

    def _fit(self, patients: Sequence[Patient], weights: Doubles, seed: int) -> Self:
        learnt, selected, sides = {}, {}, {}
        for group in groups_of(patients):
            examples = self.examples(patients, weights, group)
            if self.select:
                selected[group] = examples.most_different(self.select)
                examples = examples.columns(selected[group])
            learnt[group] = self.classifier.fit(examples, seed=seed)
            if self.classifier.learns_sides and (sided := self._sided(patients, group)):
                sides[group] = self.classifier.fit(sided, seed=seed)
        return replace(self, learnt=learnt, selected=selected, learnt_sides=sides, calibration=None)

    def _sided(self, patients: Sequence[Patient], group: str) -> Examples | None:
        """Images of one-sided cancers, and their mirrors. The label is 1 if the left is sick."""
        known = [p.only([group]) for p in patients if p.sick_side and group in p.groups]
        if not is_paired(group) or len(known) < FEWEST:
            return None
        sizes = [len(patient.frames) for patient in known]
        is_left = np.repeat([patient.sick_side is Side.LEFT for patient in known], sizes)
        return Examples(
            features=both_ways(np.array([f.features for p in known for f in p.frames])),
            names=symmetric_names(self.feature_set.breast_names(paired=True)),
            labels=np.r_[is_left, ~is_left].astype(int),
            weights=np.tile(1 / np.repeat(sizes, sizes), 2),
            usual_rows=median_low(sizes),
        )

    def _by_group(self, patients: Sequence[Patient]) -> Iterator[tuple[str, list[Frame], Floats]]:
        for group in self.learnt:
            if frames := [f for patient in patients for f in patient.frames if f.group == group]:
                rows = self._arranged([frame.features for frame in frames], group)
                yield group, frames, rows.take(self.selected[group], 1) if self.selected else rows

    def _arranged(self, rows: Sequence[Floats], group: str) -> Floats:
        return symmetric(np.array(rows)) if self.symmetric and is_paired(group) else np.array(rows)
