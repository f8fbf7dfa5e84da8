"""The default on both real cohorts. `benchmarks.robustness` runs more changes, and prints them."""

import pytest

from benchmarks.robustness import OPTIONS, changed_exams, real_studies, responses

CAMERAS = ["blur 0.6 px", "noise 0.08 °C", "size 50%", "hot object", "dead pixels"]


@pytest.fixture(scope="module")
def studies(data, tmp_path_factory):
    return real_studies(data, tmp_path_factory.mktemp("studies"))


@pytest.fixture(scope="module")
def changed(studies, tmp_path_factory):
    return changed_exams(studies[0], [*CAMERAS, "round lesion"], tmp_path_factory.mktemp("changed"))


def by_change(table):
    return table.rows_by_key("change", named=True, unique=True)


def test_it_finds_a_signal_and_the_side_in_both_cohorts(studies):
    dmr, cali = results = [study.evaluate(**OPTIONS) for study in studies]
    assert dmr.metrics["auc"].value >= 0.8
    assert cali.metrics["auc"].value >= 0.62
    assert round(sum(each.side["value"] * each.side["patients"] for each in results)) >= 32
    assert dmr.probes.failed == cali.probes.failed == []


def test_it_sees_a_lesion_and_not_the_camera(studies, changed):
    found = by_change(responses(studies[0], "default", *changed, {}))
    for name in CAMERAS:
        assert found[name]["flipped"] + found[name]["declined"] <= 0.05, name
    lesion = found["round lesion"]
    assert min(lesion["raised"], lesion["side"]) >= 0.8
    assert lesion["turned"] >= 1 / 3


@pytest.mark.slow
@pytest.mark.parametrize("method", ["paper", "blend:paper+thermal"])
def test_a_texture_model_fails_the_probes_and_declines_blurred_images(studies, changed, method):
    assert {"lesion", "blur"} <= set(studies[0].evaluate(method, **OPTIONS).probes.failed)
    exams = {name: changed[0][name] for name in ("unchanged", "blur 0.6 px")}
    blurred = by_change(responses(studies[0], method, exams, {}, {}))["blur 0.6 px"]
    assert blurred["declined"] >= 0.95
