"""What a classifier of images must offer."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, ClassVar, Self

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
    #: For each row: 1 if only her left breast is sick, −1 if only her right, and else 0.
    sides: NDArray[np.int_] | None = None

    @property
    def patients(self) -> int:
        return round(float(self.weights.sum()))

    def columns(self, chosen: NDArray[np.intp]) -> Self:
        """Return the examples with only these features."""
        names = [self.names[column] for column in chosen.tolist()]
        return replace(self, features=self.features.take(chosen, axis=1), names=names)

    def most_different(self, most: int) -> NDArray[np.intp]:
        """Return the columns whose class means lie furthest apart, in standard deviations."""
        shares = self.weights / np.bincount(self.labels, self.weights)[self.labels]
        gaps = np.einsum("r,rc->c", np.where(self.labels, shares, -shares), self.features)
        spreads = self.features.std(axis=0, dtype=float)
        strength = np.divide(abs(gaps), spreads, out=np.zeros(len(gaps)), where=spreads > 0)
        return np.sort(np.argsort(-strength, kind="stable")[:most])

    def bootstrap(self, draws: int, rng: Generator | np.random.RandomState) -> NDArray[np.int64]:
        """Return how often each row is drawn. A draw is a patient by weight, then a row of hers."""
        ends = self.weights.cumsum()
        drawn = np.searchsorted(ends, np.sort(ends[-1] * rng.random(draws)))
        return np.bincount(drawn, minlength=len(ends))

    def evenly_drawn(self, rows: int) -> NDArray[np.intp]:
        """Return the positions of so many rows, at even steps of weight. Some may repeat."""
        step = self.weights.sum() / rows
        return np.asarray(np.searchsorted(self.weights.cumsum(), (np.arange(rows) + 0.5) * step))

    def thinned(self, rows: int) -> Self:
        """Return at most so many rows, drawn at even steps of weight."""
        if len(self.labels) <= rows:
            return self
        step = self.weights.sum() / rows
        kept, times = np.unique(self.evenly_drawn(rows), return_counts=True)
        labels, sides = self.labels[kept], None if self.sides is None else self.sides[kept]
        return replace(
            self, features=self.features[kept], weights=times * step, labels=labels, sides=sides
        )


@dataclass(frozen=True, kw_only=True)
class Classifier(ABC):
    """A frozen dataclass of settings. All that it learns is plain arrays, so it needs no pickle."""

    #: What `--method` calls it.
    name: ClassVar[str]
    #: For a methods paragraph; fields in braces are filled in.
    description: ClassVar[str]
    #: Whether its rows are the `Pixels` of each breast in turn, and no other features.
    takes_pixels: ClassVar[bool] = False
    #: Whether it takes the left and the right breast as they are, and scores each of them.
    takes_sides: ClassVar[bool] = False
    #: Whether it calls a user's code, which no cache key and no model file can hold.
    runs_foreign_code: ClassVar[bool] = False
    #: Whether it fits in kernels, so that threads can share the work and the memory.
    fits_in_threads: ClassVar[bool] = False

    @property
    def learns_sides(self) -> bool:
        """Whether a second fit of it, to patients whose sick side is known, names the side."""
        return False

    @property
    def title(self) -> str:
        """What messages call it."""
        return self.name

    @property
    def settings(self) -> dict[str, Any]:
        """Its name and its settings, as JSON."""
        return {"name": self.name, **asdict(self)}

    @abstractmethod
    def fit(self, examples: Examples, *, seed: int) -> Arrays:
        """Learn from the training images, and return all that was learnt as arrays."""

    @abstractmethod
    def probabilities(self, learnt: Arrays, features: Floats) -> Doubles:
        """Return each row's probability. Damaged ``learnt`` arrays must raise, and not crash."""

    def left_less_right(self, learnt: Arrays, features: Floats) -> Doubles:
        """Return how much higher each frontal row's left breast scores, if it `takes_sides`."""
        raise NotImplementedError

    def contributions(self, learnt: Arrays, features: Floats) -> Doubles:
        """Return how far each feature moves each row's probability, or zeros if unknown."""
        return np.zeros(features.shape)

    @property
    def key(self) -> str:
        """A hash of what it depends on besides code and settings, such as weights."""
        return ""

    def describe(self) -> str:
        """Return its description with its settings filled in, or else its name."""
        return getattr(self, "description", self.name).format_map(asdict(self))

    def draft(self) -> Self:
        """Return a cheaper one that scores on the same scale, for the folds that calibrate."""
        return self

    def without_prior(self) -> Classifier:
        """Return its like that assumes nothing about breasts, for the background control."""
        return self


def sigmoid(odds: Doubles) -> Doubles:
    """Turn log odds into probabilities."""
    return np.asarray((1 + np.tanh(odds / 2)) / 2)


def log_odds(probabilities: ArrayLike) -> Doubles:
    """Turn probabilities into log odds, keeping a little away from 0 and 1."""
    inside = 0.01 + 0.98 * np.asarray(probabilities, float)
    return np.asarray(np.log(inside / (1 - inside)))
