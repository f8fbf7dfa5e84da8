"""Trains a network for each fold of the patients, and writes them into the package."""

import sys
from functools import partial
from pathlib import Path

import cv2
import joblib
import torch

from benchmarks.data import reference_data
from mastotherm import regions
from mastotherm.io import files
from mastotherm.io.archive import Arrays, pack
from mastotherm.regions.detector import WEIGHTS_FILE, Detector
from training.examples import FOLDS, Example, real_examples, synthetic_examples
from training.fit import fit


def fit_without(real: list[Example], synthetic: list[Example], fold: int) -> Arrays:
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    return fit([each for each in real if each.fold != fold], synthetic, seed=fold)


def save(members: list[Arrays]) -> None:
    files.write(
        Path(regions.__file__).with_name(WEIGHTS_FILE), pack({}, Detector(members).arrays())
    )


def main() -> None:
    real = real_examples(reference_data() or sys.exit("Set MASTOTHERM_DATA."))
    fit_fold = joblib.delayed(partial(fit_without, real, synthetic_examples()))
    save(joblib.Parallel(-1, verbose=10)(map(fit_fold, range(FOLDS))))


if __name__ == "__main__":
    main()
