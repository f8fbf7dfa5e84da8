"""What a classifier of images must offer."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike, NDArray

from mastotherm.core.types import Doubles, Floats
from mastotherm.io.archive import Arrays


@dataclass(frozen=True, kw_only=True, eq=False)
class Examples:
    """The training images of one view group, a row each."""

    features: Floats
    #: Each is one word for the breast or breasts, then the name of a breast's feature.
    names: Sequence[str]
    labels: NDArray[np.int_]
    #: A patient's rows share her weight, so all add up to the number of patients.
    weights: Doubles
    #: The median number of rows that a patient has.
    usual_rows: int = 1

    @property
    def patients(self) -> int:
        return round(float(self.weights.sum()))

    def columns(self, chosen: NDArray[np.intp]) -> Self:
        names = [self.names[column] for column in chosen.tolist()]
        return replace(self, features=self.features.take(chosen, axis=1), names=names)

    def bootstrap(self, draws: int, rng: Generator | np.random.RandomState) -> NDArray[np.int64]:
        """Return how often each row is drawn. A draw is a patient by weight, then a row of hers."""
        ends = self.weights.cumsum()
        drawn = np.searchsorted(ends, np.sort(ends[-1] * rng.random(draws)))
        return np.bincount(drawn, minlength=len(ends))

    def thinned(self, rows: int) -> Self:
        """At most so many rows, drawn at even steps of weight: each patient gets her share."""
        if len(self.labels) <= rows:
            return self
        step = self.weights.sum() / rows
        drawn = np.searchsorted(self.weights.cumsum(), (np.arange(rows) + 0.5) * step)
        kept, times = np.unique(drawn, return_counts=True)
        return replace(
            self, features=self.features[kept], labels=self.labels[kept], weights=times * step
        )


@dataclass(frozen=True, kw_only=True)
class Classifier(ABC):
    """A frozen dataclass of settings. All that it learns is plain arrays, so it needs no pickle."""

    #: Its module's name, with hyphens.
    name: ClassVar[str]
    #: For a methods paragraph; fields in braces are filled in.
    description: ClassVar[str]
    #: Whether its rows are the `Pixels` of each breast in turn, and no other features.
    takes_pixels: ClassVar[bool] = False

    @abstractmethod
    def fit(self, examples: Examples, *, seed: int) -> Arrays: ...

    @abstractmethod
    def probabilities(self, learnt: Arrays, features: Floats) -> Doubles:
        """For each row. ``learnt`` may come from a damaged file: that must raise, not crash."""

    def contributions(self, learnt: Arrays, features: Floats) -> Doubles:
        """How far each feature moves each row's probability. Zeros where that is not known."""
        return np.zeros(features.shape)

    @property
    def key(self) -> str:
        """A hash of what it depends on besides code and settings, such as weights."""
        return ""

    def draft(self) -> Self:
        """A cheaper one that scores on the same scale, for the folds that calibrate it."""
        return self


def sigmoid(odds: Doubles) -> Doubles:
    return np.asarray((1 + np.tanh(odds / 2)) / 2)


def log_odds(probabilities: ArrayLike) -> Doubles:
    """Drawn in a little from 0 and 1, which forests reach."""
    inside = 0.01 + 0.98 * np.asarray(probabilities, float)
    return np.asarray(np.log(inside / (1 - inside)))
