"""A user's own function as a feature set."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from mastotherm.core.errors import name_some
from mastotherm.core.types import Floats, Mask
from mastotherm.features.base import FeatureSet
from mastotherm.regions.patches import RADIUS, Patch, Patches

#: From the pixels and the mask of one breast's patch to its features, by name.
FeatureFunction = Callable[[Floats, Mask], Mapping[str, float]]


@dataclass(frozen=True, kw_only=True)
class FunctionFeatures(FeatureSet):
    """The numbers that a function gives for each breast. Their names start with ``custom_``."""

    name = "function"
    runs_foreign_code = True

    function: FeatureFunction = field(hash=False)
    #: What it gave for an invented breast. That tells its names, and shows if it changes later.
    trial: Mapping[str, float] = field(hash=False, repr=False)

    @classmethod
    def of(cls, function: FeatureFunction) -> Self:
        return cls(function=function, trial=_call(function, _invented_patch()))

    @property
    def title(self) -> str:
        return _title(self.function)

    @property
    def settings(self) -> dict[str, Any]:
        return {"name": self.name, "named": self.title}

    def breast_names(self, *, paired: bool) -> list[str]:
        return [f"custom_{name}" for name in self.trial]

    def extract_batch(self, batch: Sequence[Patches]) -> list[Floats]:
        # A worker imports its own copy of a module, which may be another version than the caller's.
        now = self._in_order(_call(self.function, _invented_patch()))
        if not np.allclose(now, list(self.trial.values()), rtol=1e-4, atol=1e-6, equal_nan=True):
            raise ValueError(
                f"{self.title} gives other numbers than before for the same pixels.\n"
                "If you changed it, reload its module and make the Method again. "
                "If it draws random numbers, give it a fixed seed."
            )
        return super().extract_batch(batch)

    def extract(self, patches: Patches) -> Floats:
        rows = [self._in_order(_call(self.function, patch)) for patch in patches.values()]
        usable = np.finfo(np.float32).max >= np.abs(rows).T
        if bad := [name for name, own in zip(self.trial, usable, strict=True) if not own.all()]:
            raise ValueError(
                f"{self.title} gave no finite number for {name_some(bad)}.\n"
                "Return one for every patch, also for an even one."
            )
        return np.array(rows, np.float32).ravel()

    def _in_order(self, found: Mapping[str, float]) -> list[float]:
        if differing := sorted(found.keys() ^ self.trial.keys()):
            raise ValueError(
                f"{self.title} gives {name_some(differing)} for only some patches.\n"
                "Return the same names for every patch."
            )
        return [found[name] for name in self.trial]


def _call(function: FeatureFunction, patch: Patch) -> dict[str, float]:
    found = function(patch.values.copy(), patch.mask.copy())  # other sets measure them too
    try:
        if numbers := {str(name): float(value) for name, value in found.items()}:
            return numbers
    except AttributeError, TypeError, ValueError:
        pass
    raise TypeError(
        f"{_title(function)} must return a dict with one number for each name, as in "
        f"{{'mean': 33.1}}, but it returned {found!r:.80}."
    )


def _title(function: FeatureFunction) -> str:
    return str(getattr(function, "__name__", type(function).__name__))


def _invented_patch() -> Patch:
    down, across = np.indices((2 * RADIUS, 2 * RADIUS)) / RADIUS - 1
    spot = 3 * np.exp(-((down - 0.3) ** 2 + (across + 0.2) ** 2) / 0.05)
    values = 32 + 2 * down + spot + np.random.default_rng(0).normal(0, 0.1, spot.shape)
    return Patch(values.astype(np.float32), np.hypot(down, across) < 0.95)
