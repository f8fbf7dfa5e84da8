import numpy as np
import polars as pl
import pytest
import sklearn
from sklearn.model_selection import cross_validate
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

from mastotherm import FeatureExtractor, MastothermError, PatientFolds
from tests.conftest import run


@pytest.fixture(scope="module")
def exported(evaluated_study, tmp_path_factory):
    out = tmp_path_factory.mktemp("patches")
    assert (
        "of 24 patients"
        in run("patches", evaluated_study.folder, "--out", out, "--folds", 4).stdout
    )
    table = pl.read_csv(out / "patches.csv")
    return table.with_columns(file=f"{out}/" + pl.col("file"))


def test_the_export_has_the_evaluations_labels_and_folds(exported, evaluated_study):
    evaluated = pl.read_csv(evaluated_study.folder / "results/patients.csv")
    columns = "patient", "label", "fold"
    assert set(exported.select(columns).rows()) == set(evaluated.select(columns).rows())
    assert (exported["left_label"] | exported["right_label"] == exported["label"]).all()
    with np.load(exported["file"][0]) as file:
        assert file["pixels"].shape == file["mask"].shape == (2, 200, 200)
        assert 25 < file["pixels"][file["mask"]].mean() < 40


def test_patches_stay_out_of_the_images(study):
    with pytest.raises(MastothermError, match="among the study's images"):
        study.patches(study.folder / "cohort/images/out")


def test_the_transformer_gives_the_studys_features(exported, evaluated_study):
    some, extractor = exported.head(3), FeatureExtractor("paper")
    known = some.select("image").join(evaluated_study.features(), "image", maintain_order="left")
    expected = known.select(list(extractor.get_feature_names_out())).to_numpy()
    np.testing.assert_array_equal(extractor.fit_transform(some["file"]), expected)
    with pytest.raises(TypeError, match="a file from `mastotherm patches`"):
        extractor.transform(np.zeros((2, 3)))


def test_the_splitter_deals_the_studys_folds_in_any_order(exported):
    table = exported.sample(fraction=1, shuffle=True, seed=0)
    splits = PatientFolds(4).split(table, table["label"], table["patient"])
    assert [set(table["fold"][test]) for _, test in splits] == [{1}, {2}, {3}, {4}]
    with pytest.raises(ValueError, match="patient as groups"):
        next(PatientFolds().split(table, table["label"]))


def test_both_work_in_scikit_learns_own_loop(exported):
    table = exported.unique("patient", keep="first", maintain_order=True)
    extractor = FeatureExtractor(lambda pixels, mask: {"peak": np.ptp(pixels[mask])})
    with sklearn.config_context(enable_metadata_routing=True):
        scores = cross_validate(
            make_pipeline(extractor, GaussianNB()),
            *(table["file"].to_numpy(), table["label"].to_numpy()),
            params={"groups": table["patient"]},
            cv=PatientFolds(2, repeats=2),
        )["test_score"]
    rows, labels = extractor.transform(table["file"]), table["label"].to_numpy()
    assert scores.tolist() == [
        GaussianNB().fit(rows[train], labels[train]).score(rows[test], labels[test])
        for train, test in PatientFolds(2, repeats=2).split(rows, labels, table["patient"])
    ]


# The other checks pass tables of numbers, which are no images.
@pytest.mark.parametrize(
    "check",
    [
        "check_do_not_raise_errors_in_init_or_set_params",
        "check_estimator_cloneable",
        "check_estimator_repr",
        "check_estimator_tags_renamed",
        "check_estimators_fit_returns_self",
        "check_estimators_overwrite_params",
        "check_dont_overwrite_parameters",
        "check_get_params_invariance",
        "check_mixin_order",
        "check_no_attributes_set_in_init",
        "check_parameters_default_constructible",
        "check_set_params",
        "check_valid_tag_types",
    ],
)
def test_scikit_learns_checks(check):
    getattr(estimator_checks, check)("FeatureExtractor", FeatureExtractor())
