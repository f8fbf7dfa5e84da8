"""A refusal names the real cause, and its advice works."""

import re

import pytest

from mastotherm import MastothermError, Model, TableOptions, make_method
from mastotherm.io.cohort.diagnoses import read_entries


def test_the_advised_sensitivity_suits_every_fold(study):
    def evaluate(sensitivity):
        method = make_method("logistic:paper", sensitivity=sensitivity)
        return study.evaluate(method, folds=5, repeats=1, seed=2)

    with pytest.raises(MastothermError, match="Ask for") as refusal:
        evaluate(0.99)
    assert len(evaluate(float(re.search(r"for (\S+) at most", str(refusal.value))[1])).patients)


def test_a_misspelt_column_is_named(cohort_folder):
    with pytest.raises(MastothermError, match="with patient and 'biopsy'"):
        read_entries(cohort_folder / "diagnoses.csv", TableOptions(diagnosis_column="biopsy"))


def test_a_folder_in_place_of_a_model(cohort_folder):
    with pytest.raises(MastothermError, match="Give a model file"):
        Model.load(cohort_folder)
