"""Temperatures without a model."""

import re
import shutil
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from PIL import Image

import mastotherm
from benchmarks.thermometry import BLANK, errors_on_torsos, measured, symmetric, warmed
from mastotherm import BreastRegion, Side
from mastotherm.pipeline.measuring import Measurement
from mastotherm.pipeline.scanning import in_memory
from mastotherm.report.patients import page_name
from mastotherm.synthetic import SyntheticCohort
from mastotherm.thermometry.reference import shipped_reference
from mastotherm.thermometry.visits import temperatures_of
from tests.conftest import run


@pytest.fixture(scope="module")
def image():
    (person,) = SyntheticCohort(patients=1, sick_share=0, side_views=False)
    return next(person.images())


def saved(folder, name, values):
    (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
    np.save(path, values)


@pytest.mark.parametrize(("side", "clock"), [(Side.LEFT, 2), (Side.RIGHT, 2), (Side.RIGHT, 10)])
def test_a_planted_spot_has_its_side_height_size_and_clock_position(image, side, clock):
    is_skin = image.thermogram.values > 27
    even = replace(image.thermogram, values=np.where(is_skin, 32, 22).astype("f4"))
    planted = warmed(replace(image, thermogram=even), side, whole=0.5, peak=2, clock=clock)
    found, sign = temperatures_in(planted, image.circles), 1 if side is Side.LEFT else -1
    quadrant = "upper_outer" if (clock == 2) == (side is Side.LEFT) else "upper_inner"
    assert (found.spot.side, found.spot.clock) == (side, clock)
    assert found.spot.size == pytest.approx(1.177 * 0.2, rel=0.15)
    assert found.differences["spot"].value == pytest.approx(2.5, abs=0.25)
    assert found.differences["whole"].value == pytest.approx(0.5 * sign, abs=0.05)
    assert (
        max(found.breasts[side], key=lambda site: found.breasts[side][site] * (site != "nipple"))
        == quadrant
    )
    assert found.breasts[next(s for s in Side if s is not side)]["whole"] == pytest.approx(
        32, abs=0.01
    )


def temperatures_in(thermogram, circles):
    own = in_memory(BLANK, thermogram, {}, moved=True)
    regions = {side: BreastRegion(side, circle) for side, circle in circles.items()}
    return temperatures_of([Measurement(image=own, regions=regions)])


def test_on_torsos_the_errors_are_small_and_the_intervals_cover():
    errors = errors_on_torsos(20, shape=(120, 160))
    assert errors["left"].abs().max() < 0.3
    assert errors["warming"].abs().max() < 0.2
    assert abs(errors["peak alone"].mean()) < 0.1
    assert min(errors.select("side", "^covers.*$").mean().row(0)) >= 0.9


def test_a_mirror_image_has_exactly_the_opposite_differences(data, tmp_path):
    for number, path in enumerate(sorted(data.glob("dmr-ir/frontal/*/*"))[::40]):
        values = mastotherm.read_thermogram(path).values
        saved(tmp_path, f"own/P{number}.npy", values)
        saved(tmp_path, f"mirrored/P{number}.npy", values[:, ::-1])
    own, mirrored = (mastotherm.measure(tmp_path / name).table for name in ("own", "mirrored"))
    assert own["left_c"].equals(mirrored["right_c"])
    assert own.select(-pl.col("^.*difference_c$")).equals(mirrored.select("^.*difference_c$"))
    same = pl.col("^.*(uncertainty_c|percentile|spot_c|spot_size)$")
    assert own.select(same).equals(mirrored.select(same))
    assert ((own["spot_clock"] + mirrored["spot_clock"]) % 12 == 0).all()


def test_dmr_ir_is_measured_beside_its_own_healthy_women(data, real_study):
    result = mastotherm.measure(real_study.folder)
    first = result.table.drop_nulls("difference_c").unique("patient", keep="first")
    sided = first.join(pl.read_csv(data / "dmr-ir/clinical.csv"), "patient")
    assert len(first) == 212
    assert (sided["warmer_side"] == sided["affected_side"]).sum() >= 12
    assert str(result.reference) == "127 healthy women of this study"
    # This study's locator has learnt from drawn circles, which moves the figures a little.
    assert result.reference.sizes["whole"][10] == pytest.approx(
        shipped_reference().sizes["whole"][10], abs=0.05
    )


def test_the_command_follows_her_visits_and_gives_grey_pictures_no_degrees(image, tmp_path):
    saved(tmp_path, "in/Ana/2020-01-01/a.npy", image.thermogram.values)
    saved(tmp_path, "in/Ana/2021-01-01/a.npy", image.thermogram.values + 1)
    saved(tmp_path, "in/Ana/2022-01-01/a.npy", warmed(image, Side.LEFT, whole=1.5).values)
    (tmp_path / "in/Bea").mkdir()
    grey = np.interp(warmed(image, Side.RIGHT, whole=1).values, (20, 37), (0, 255))
    Image.fromarray(grey.astype("u1")).save(tmp_path / "in/Bea/a.png")
    (tmp_path / "in/Cleo").mkdir()
    (tmp_path / "in/Cleo/a.npy").write_bytes(b"")
    assert "Measured 4 of 5 visits" in run("measure", tmp_path / "in", "--out", tmp_path).stdout
    table = pl.read_csv(tmp_path / "measurements.csv")
    assert table.columns[:5] == ["patient", "visit", "left_c", "right_c", "difference_c"]
    assert table["change_exceeds"].to_list() == [None, False, True, None, None]
    assert table["change_c"][2] == pytest.approx(1.5, abs=0.15)
    bea, cleo = table.tail(2).to_dicts()
    assert not any(bea[name] for name in bea if name.endswith(("_c", "percentile")))
    assert bea["difference_grey"] == pytest.approx(15 * (table["difference_c"][0] - 1), abs=2)
    assert "°C" not in (tmp_path / page_name("Bea")).read_text("utf-8")
    assert "empty" in cleo["reason"]
    page = (tmp_path / page_name("Ana")).read_text("utf-8")
    assert ("Follow-up over 3 visits" in page, "beyond ±" in page) == (True, True)

    shutil.rmtree(tmp_path / "in/Bea")
    mastotherm.measure(tmp_path / "in", out=tmp_path)
    assert not (tmp_path / page_name("Bea")).exists()


def test_no_id_leads_a_page_elsewhere():
    ids = ["../x", "/etc/x", "..\\x", "CON", "ana", "Ana", "Añá", "李", "", ".", "a" * 999, "x?y#z"]
    names = list(map(page_name, ids))
    assert len({name.lower() for name in names}) == len(ids)
    assert all(re.fullmatch(r"patients/[a-z0-9-]{8,49}\.html", name) for name in names)


def test_two_bodies_or_two_days_in_one_visit_get_a_warning(cohort_folder, tmp_path):
    first, second = (
        np.loadtxt(min(each.iterdir())) for each in sorted(cohort_folder.glob("images/*"))[:2]
    )
    saved(tmp_path, "Ana/IR_0412.npy", first), saved(tmp_path, "Ana/IR_0413.npy", second)
    saved(tmp_path, "T1.1.1.S.2019-04-24.00.npy", first + 1)
    saved(tmp_path, "T1.1.1.S.2020-02-26.00.npy", first + 2)
    bodies, days = mastotherm.measure(tmp_path).table["warnings"]
    assert ("another woman" in bodies, "2019-04-24 and 2020-02-26" in days) == (True, True)


def test_no_change_is_given_where_the_order_is_unknown_or_the_nipple_is_another(
    data, image, tmp_path
):
    for number, name in enumerate(("P1/6months", "P1/baseline", "P2/home", "P2/ward", "P3/1")):
        saved(tmp_path, f"{name}/a.npy", image.thermogram.values + number / 10)
    table = mastotherm.measure(tmp_path).table
    assert table.drop_nulls("change_c")["visit"].to_list() == ["6months"]
    assert mastotherm.measure(data / "dmr-ir/frontal/T0381").table["nipple_change_c"].count() == 0


def test_a_study_whose_images_are_offline_keeps_its_earlier_measurements(study, tmp_path):
    shutil.move(study.folder / "cohort", tmp_path / "away")
    with pytest.raises(mastotherm.MastothermError, match="temperatures need the images"):
        mastotherm.measure(study.folder, out=tmp_path / "out")


@pytest.mark.parametrize("width", [0.04, 0.06, 0.09, 0.2])
def test_a_narrow_spot_has_its_height_and_its_size(width):
    person = next(iter(SyntheticCohort(patients=1, sick_share=0, shape=(480, 640))))
    image = symmetric(next(person.images()), np.random.default_rng(0))
    found = measured([warmed(image, Side.LEFT, peak=3, width=width)], image.circles)
    assert found.differences["spot"].value == pytest.approx(3, abs=0.35)
    assert found.spot.size == pytest.approx(1.177 * width, abs=0.02)


@pytest.mark.parametrize("path", ["{}/frontal.npy", "{}_frontal.npy"])
def test_ids_that_differ_by_a_sign_are_two_women(path, tmp_path):
    names = ["-1", "-Ann", "1", "Ann", *["Ann_", "(1)"] * ("/" in path)]
    for name, person in zip(names, SyntheticCohort(patients=6, shape=(120, 160)), strict=False):
        saved(tmp_path, path.format(name), next(person.images()).thermogram.values)
    assert sorted(mastotherm.measure(tmp_path).table["patient"]) == sorted(names)
