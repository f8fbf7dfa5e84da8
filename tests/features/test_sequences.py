"""The dynamic protocol. No sequence here is real."""

import datetime
import tracemalloc
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import mastotherm
from benchmarks.sequences import (
    COHORT,
    TIMES,
    evaluated,
    healthy_pictures,
    registration_errors,
    write_cooled,
)
from mastotherm import ImageOptions, Side, Study
from mastotherm.core.exams import Identity, Image, Root, Scan
from mastotherm.core.sequences import series_in
from mastotherm.quality.policy import check_exams
from mastotherm.regions.rewarming import LONGEST, fit_curves, fit_rewarming
from mastotherm.synthetic import SyntheticCohort
from mastotherm.synthetic.rewarming import pose, posed, rewarming_frames
from mastotherm.thermometry.rewarming import Rewarmed
from mastotherm.thermometry.visits import locate

FAST = {"folds": 4, "repeats": 1}


@pytest.fixture(scope="module")
def at_rest():
    (person,) = SyntheticCohort(patients=1, sick_share=0, side_views=False, shape=(120, 160))
    return next(person.images())


@pytest.fixture(scope="module")
def frames(at_rest):
    own = rewarming_frames(at_rest.thermogram, at_rest.circles, np.random.default_rng(0), frames=12)
    return [each.values for each in own]


def checked(folder, files, **options):
    for name, values in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        np.save(folder / name, values)
    found = check_exams(mastotherm.read_exams(folder, **options))
    return list(found.series.values()), " ".join(each.message for each in found.findings)


@pytest.mark.parametrize(
    ("name", "options", "step"),
    [
        ("T1.1.1.D.2012-10-08.{:02}", {}, 15),
        ("PAC_12_DN{}", {}, 15),
        ("Ana/dynamic/{}", {"options": ImageOptions(interval=4)}, 4),
        ("P1/dynamic/{}0s", {}, 10),
        ("Ana_frame{}", {"options": ImageOptions(interval=4)}, 4),
        ("Ana-D-{}", {"pattern": "{patient}-{protocol}-{frame}"}, 15),
        ("Ana-{}0s", {"pattern": "{patient}-{seconds}s"}, 10),
    ],
)
def test_frames_get_their_order_and_their_times(frames, tmp_path, name, options, step):
    (series,), _ = checked(
        tmp_path, {f"{name.format(n)}.npy": f for n, f in enumerate(frames)}, **options
    )
    assert [image.file for image in series.frames] == [f"{name.format(n)}.npy" for n in range(12)]
    assert list(series.seconds) == [step * n for n in range(12)]


@pytest.mark.parametrize(
    ("name", "numbers", "places"),
    [
        ("Ana/Dinâmico/IR_{}", (0, 1, 2, 5, 6), (0, 1, 2, 5, 6)),
        ("Ana/dynamic/IR_{}", (410, 412, 414, 418, 420), (0, 1, 2, 4, 5)),
        ("PAC_1_DN{}", (6, 7, 8, 9, 10), (6, 7, 8, 9, 10)),
    ],
)
def test_frames_keep_their_times_if_others_are_missing(frames, tmp_path, name, numbers, places):
    files = {f"{name.format(n)}.npy": frames[at] for n, at in zip(numbers, places, strict=True)}
    (series,), said = checked(tmp_path, files)
    assert list(series.seconds) == [15 * place for place in places]
    assert "lacks" in said


def test_too_few_frames_are_named(frames, tmp_path):
    found, said = checked(tmp_path, {f"PAC_1_DN{n}.npy": frames[n] for n in range(2)})
    assert (found, said) == ([], "the sequence has 2 usable frames, and rewarming needs 5.")


def test_another_womans_frame_is_named(frames, tmp_path):
    _, other = SyntheticCohort(patients=2, sick_share=0, side_views=False, shape=(120, 160))
    own = [*frames[:11], next(other.images()).thermogram.values]
    _, said = checked(tmp_path, {f"PAC_1_DN{n}.npy": values for n, values in enumerate(own)})
    assert "PAC_1_DN11.npy seems to show another woman" in said


def test_a_stack_is_a_sequence_only_with_an_interval_or_a_clock(frames, tmp_path):
    found, said = checked(tmp_path, {"Ana.npy": np.array(frames)})
    assert (found, "give --interval" in said) == ([], True)
    (series,), _ = checked(tmp_path, {}, options=ImageOptions(interval=2))
    assert series.seconds[-1] == 22
    start, film = datetime.datetime(2020, 1, 1), Scan(stamp="", frames=5, duration=70)
    scans = [
        replace(
            series.reference.scan, frames=5, duration=70, time=start + datetime.timedelta(seconds=s)
        )
        for s in (0, 9, 20, 41, 70)
    ]
    images = [
        Image(root=Root(path=Path()), file="a.seq", frame=n, identity=Identity(patient="a"), scan=s)
        for n, s in enumerate(scans)
    ]
    assert series_in(images)[0].seconds == [0, 9, 20, 41, film.duration]


def test_a_table_gives_the_times(frames, tmp_path):
    for number, values in enumerate(frames[:6]):
        (tmp_path / "in/Ana").mkdir(parents=True, exist_ok=True)
        np.save(tmp_path / f"in/Ana/{9 - number}.npy", values)
    rows = [f"{9 - n}.npy,Ana,sick,{7 * n}" for n in range(6)]
    (tmp_path / "t.csv").write_text("\n".join(["image,patient,diagnosis,time (s)", *rows]))
    (study := Study(tmp_path / "study")).import_images(tmp_path / "in", labels=tmp_path / "t.csv")
    (exam,) = study.exams()
    assert (series_in(exam.images)[0].reference.file, exam.covariates) == ("Ana/4.npy", {})


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda own: own, ""),
        (lambda own: {n: own[n] for n in own if n not in (0, 1, 5)}, "lacks 3 frames"),
        (lambda own: own | {6: own[5]}, "it is a copy of"),
        (lambda own: own | {0: own[11], 11: own[0]}, "out of order"),
        (lambda own: {11 - n: own[n] for n in own}, "in reverse order"),
        (
            lambda own: own | {4: posed(own[4], pose(own[4].shape, np.array([12, 0]), 0))},
            "she moves by",
        ),
    ],
)
def test_faults_of_a_sequence_are_named(frames, tmp_path, change, message):
    own = change(dict(enumerate(frames)))
    (_,), said = checked(tmp_path, {f"PAC_1_DN{n}.npy": values for n, values in own.items()})
    assert message in said if message else said == ""


def test_registration_is_within_half_a_pixel_on_real_skin_that_warms(data):
    rng = np.random.default_rng(0)
    for _, picture, circles in healthy_pictures(data / "dmr-ir", 3):
        assert max(registration_errors(picture, circles, rng)) < 0.5


@pytest.mark.parametrize("tau", [25, 60, 150])
def test_a_planted_time_constant_is_recovered_through_motion_and_noise(at_rest, tau):
    rng, rest = np.random.default_rng(0), at_rest.thermogram
    cooled = (rest.values - 2 * (rest.values > 27) * np.exp(-t / tau) for t in TIMES)
    moved = [
        posed(v.astype("f4"), pose(v.shape, rng.uniform(-2.5, 2.5, 2), rng.uniform(-3, 3)))
        for v in cooled
    ]
    noisy = [(values + rng.normal(0, 0.04, values.shape)).astype("f4") for values in moved]
    masks = {
        side: patch.mask for side, patch in mastotherm.cut_patches(rest, at_rest.circles).items()
    }
    for fit in fit_rewarming(noisy, TIMES, rest, at_rest.circles, masks).values():
        assert np.median(fit.time_constant[fit.mask]) == pytest.approx(tau, rel=0.1)
        assert np.median(fit.amplitude[fit.mask]) == pytest.approx(2, rel=0.1)


def test_skin_that_does_not_warm_has_defined_values():
    noise = np.random.default_rng(0).normal(30, 0.02, (20, 200))
    amplitude, tau = fit_curves(TIMES, np.c_[np.full(20, 30), 30 - TIMES / 300, noise])
    assert (amplitude[0], tau[0], tau[1], np.median(tau)) == (0, LONGEST, LONGEST, LONGEST)
    assert np.isfinite(amplitude).all()


def test_synthetic_curves_match_the_real_ones(data):
    real = pl.read_csv(data / "dmr-ir/rewarming.csv").filter(region="r04").sort("frame")
    rises = real.group_by("patient").agg(pl.col("celsius") - pl.col("celsius").first())["celsius"]
    usual = np.median([own for own in rises.to_list() if len(own) == 20], axis=0)
    people = replace(COHORT, patients=16, sick_share=0)
    curves = np.array(
        [[i.thermogram.values[40:80, 53:107].mean() for i in p.images()][1:] for p in people]
    )
    assert np.median(curves - curves[:, :1], axis=0) == pytest.approx(usual, abs=0.15)


@pytest.fixture(scope="module")
def cohort(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sequences")
    own = replace(COHORT, patients=32, sequence_frames=10, rewarming_speed=3)
    mastotherm.write_cohort(own, folder, marked=0, format="npy")
    return folder, evaluated(folder, **FAST)


def test_the_default_finds_lesions_that_show_only_in_the_rewarming(cohort):
    _, result = cohort
    assert result.groups == ["frontal", "frontal sequence"]
    assert min(result.metrics["auc"].value, result.side["value"]) >= 0.9
    assert {"lesion": True, "rewarming": True}.items() <= {
        p.name: p.passed for p in result.probes.changes
    }.items()
    assert "mixed" not in result.audit.sentence


def test_a_model_scores_a_sequence_and_its_report_shows_the_curves(cohort, tmp_path):
    study, images = Study(cohort[0] / "study"), cohort[0] / "images/synthetic-001"
    study.train(**FAST).save(tmp_path / "model")
    (scored,) = mastotherm.predict(tmp_path / "model", images, out=tmp_path).exams
    assert (len(scored.score.frames), scored.warnings) == (2, [])
    assert (tmp_path / "report.html").read_text("utf-8").count("<polyline") == 2
    row = mastotherm.measure(images).table.row(0, named=True)
    assert 0.2 < row["left_rate_c"] < row["left_rise_c"] < 2
    assert (row["frames"], len(study.features("dynamic"))) == (1, 32)


def test_frames_do_not_outvote_the_static_image_in_a_static_model(cohort):
    model = Study(cohort[0] / "study").train(protocol="static", **FAST)
    (exam,) = mastotherm.read_exams(cohort[0] / "images/synthetic-001")
    both, cooled = (model.predict([e]).exams[0] for e in (exam, exam.of_protocol("dynamic")))
    assert (len(both.score.frames), len(cooled.score.frames)) == (1, 10)
    assert "does not measure rewarming" in cooled.warnings[-1]
    # So it is too if the cohort simply had no sequences, and no protocol was chosen.
    settings = {**model.validation["settings"], "protocol": None}
    unchosen = replace(model, validation={**model.validation, "settings": settings})
    assert unchosen.predict([exam]).exams[0].score.probability == both.score.probability


def test_other_methods_still_score_each_frame(cohort):
    study = Study(cohort[0] / "study")
    assert {len(p.frames) for p in study.cohort("logistic:moments").patients} == {11}
    assert {len(p.frames) for p in study.cohort("logistic:dynamic").patients} == {1}


def test_sequences_that_only_the_sick_have_do_not_vote(tmp_path):
    own = replace(COHORT, patients=12, sequence_frames=5)
    mastotherm.write_cohort(own, tmp_path, marked=0, format="npy")
    for path in (path for p in own if not p.sick for path in tmp_path.glob(f"images/{p.id}/*.D.*")):
        path.unlink()
    (study := Study(tmp_path / "study")).import_images(
        tmp_path / "images", labels=tmp_path / "diagnoses.csv"
    )
    assert {len(patient.frames) for patient in study.cohort().voters} == {1}


@pytest.mark.slow
def test_real_frames_that_are_cooled_and_moved(data, tmp_path):
    write_cooled(data / "dmr-ir", tmp_path, 60)
    result = evaluated(tmp_path)
    assert min(result.metrics["auc"].value, result.side["value"]) >= 0.9


@pytest.mark.slow
@pytest.mark.parametrize("flaw", [{}, {"sway_bias": 2}, {"frames_bias": 10}])
def test_without_lesions_it_is_at_chance_or_the_audit_names_the_flaw(tmp_path, flaw):
    mastotherm.write_cohort(
        replace(COHORT, rewarming_speed=1, **flaw), tmp_path, marked=0, format="npy"
    )
    result = evaluated(tmp_path)
    assert result.metrics["auc"].low < 0.5 or {"motion", "frame count"} & set(
        result.audit.confounders
    )


@pytest.mark.slow
def test_memory_does_not_grow_with_a_long_file(at_rest, tmp_path):
    big = np.kron(at_rest.thermogram.values, np.ones((2, 2), "f4"))
    np.save(
        tmp_path / "Ana.npy",
        big + np.random.default_rng(0).standard_normal((1000, *big.shape), "f4") / 25,
    )
    exams = mastotherm.read_exams(tmp_path, options=ImageOptions(interval=0.3), jobs=1)
    tracemalloc.start()
    (own,) = locate(exams, cache={}, jobs=1).values()
    assert Rewarmed.of(own).curves.keys() == set(Side)
    assert tracemalloc.get_traced_memory()[1] < 1000 * big.nbytes / 3
    tracemalloc.stop()
