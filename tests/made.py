"""Patients and methods made of bare numbers, for tests that need no image."""

from dataclasses import dataclass, replace

import numpy as np

from mastotherm.features import FeatureSet
from mastotherm.models.catalogue import make_method
from mastotherm.models.patients import Frame, Patient


@dataclass(frozen=True, kw_only=True)
class Numbers(FeatureSet):
    name = "numbers"
    width: int

    def breast_names(self, *, paired):
        return [f"number_{index}" for index in range(self.width)]

    def extract(self, patches):
        raise NotImplementedError


def plain(name, *, width=3, **settings):
    """A method for frames with so many numbers for each breast."""
    return replace(make_method(name, **settings), feature_set=Numbers(width=width))


def patient(label, rows, groups=None, *, id="", **covariates):
    frames = [
        Frame(image="", group=group, features=np.array(row, np.float32))
        for row, group in zip(rows, groups or ["frontal"] * len(rows), strict=True)
    ]
    return Patient(id=id, label=label, frames=frames, covariates=covariates)
