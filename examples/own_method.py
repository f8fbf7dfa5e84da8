"""Evaluate your own classifier and features. Run it as: python own_method.py STUDY"""

import sys

import numpy as np
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import mastotherm


def warmth(pixels, mask):
    skin = pixels[mask]
    return {"mean": skin.mean(), "spread": skin.std(), "peak": np.percentile(skin, 99)}


method = mastotherm.Method(
    classifier=make_pipeline(StandardScaler(), GaussianNB()), feature_set=warmth
)
study = mastotherm.Study(sys.argv[1])
print(study.evaluate(method, folds=5, repeats=1))
print("The report is", study.folder / "results/report.html")
