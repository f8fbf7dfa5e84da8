"""What is planted on a synthetic patient's skin is found again. ``-s`` prints how closely."""

import cmath
import math
from dataclasses import replace

import cv2
import numpy as np
import polars as pl
import pytest
from skimage.draw import line

from mastotherm import Circle, Side, Thermogram, cut_patches, read_thermogram
from mastotherm.features.small_patch import small_patches
from mastotherm.features.thermal import ThermalFeatures, difference_map, skeleton
from mastotherm.features.thermal.curvature import find_nipple
from mastotherm.regions.patches import Patch
from mastotherm.synthetic import SyntheticCohort
from mastotherm.synthetic.anatomy import OUTWARDS, random_body
from mastotherm.synthetic.camera import Sensor, photograph, random_shot
from mastotherm.synthetic.skin import random_skin

FEATURES = ThermalFeatures()
COHORT = SyntheticCohort(patients=20, sick_share=0, frontal_frames=1, side_views=False)
HALF_HEIGHT = math.sqrt(8 * math.log(2))


@pytest.fixture(scope="module")
def healthy():
    return [next(patient.images()) for patient in COHORT]


def measure(values, circles):
    patches = cut_patches(Thermogram(values.astype(np.float32)), circles)
    return dict(zip(FEATURES.names(list(patches)), FEATURES.extract(patches), strict=True))


def places(shape, circle, side):
    """Each pixel as outwards + down × i, in radii."""
    y, x = np.indices(shape)
    return (OUTWARDS[side] * (x - circle.x) + 1j * (y - circle.y)) / circle.radius


def bell(distance, sigma):
    return np.exp(-(np.abs(distance) ** 2) / (2 * sigma**2))


def from_segment(place, start, end):
    along = np.clip(((place - start) / (end - start)).real, 0, 1)
    return np.abs(place - start - along * (end - start))


def plain_bodies(count):
    """With folds and cool breasts, but without veins or mottling of their own."""
    for seed in range(count):
        rng = np.random.default_rng(seed)
        body = random_body(rng)
        skin, shot = random_skin(rng, body), random_shot(rng, COHORT.shape)
        skin = replace(skin, pattern=np.full_like(skin.pattern, 33))
        circles = {side: shot.circle(breast) for side, breast in body.breasts.items()}
        yield photograph(rng, skin, shot, Sensor()).values, circles


def assert_within(name, found, low, high):
    print(name, np.percentile(found, [0, 50, 100]).round(2))
    assert low <= min(found) <= max(found) <= high


@pytest.mark.parametrize(("rise", "sigma"), [(2, 0.15), (3, 0.25)])
def test_a_planted_hot_spot_is_found(healthy, rise, sigma):
    rng, rises, mirrored, widths = np.random.default_rng(0), [], [], []
    for number, image in enumerate(healthy):
        side, other = list(Side)[:: (-1) ** number]
        site = complex(rng.uniform(-0.1, 0.4), rng.uniform(-0.45, -0.1))
        place = places(COHORT.shape, image.circles[side], side)
        found = measure(image.thermogram.values + rise * bell(place - site, sigma), image.circles)
        for name in ("spot_peak_rise_c", "difference_one_sided_spot_c"):
            assert found[f"{side}_{name}"] > found[f"{other}_{name}"]
        rises.append(found[f"{side}_spot_peak_rise_c"] / rise)
        mirrored.append(found[f"{side}_difference_at_spot_c"] / rise)
        widths.append(2 * found[f"{side}_spot_peak_size_share"] ** 0.5 / (HALF_HEIGHT * sigma))
    assert_within("rise", rises, 0.45, 1.1)
    assert_within("rise over the mirrored site", mirrored, 0.55, 1.35)
    assert_within("width", widths, 0.75, 1.45)


def test_the_fold_is_not_counted_as_a_hot_spot_or_a_vessel():
    for values, circles in plain_bodies(10):
        lower = {side: replace(c, y=c.y + 0.1 * c.radius) for side, c in circles.items()}
        for found in (measure(values, circles), measure(values, lower)):
            assert found["left_spot_number"] == found["right_spot_number"] == 0
            assert found["left_vessel_length_radii"] < 0.5


@pytest.mark.parametrize("sigma", [0.03, 0.05])
def test_a_planted_forked_vessel_is_measured(sigma):
    lengths, calibres, forks = [], [], []
    for number, (values, circles) in enumerate(plain_bodies(20)):
        place, fork = places(values.shape, circles[Side.LEFT], Side.LEFT), -0.05 - 0.2j
        ends = [fork + cmath.rect(0.5, number + arm * cmath.tau / 3) for arm in range(3)]
        distance = np.min([from_segment(place, fork, end) for end in ends], axis=0)
        nipple = bell(place - (0.55 + 0.3j), 0.06)
        found = measure(values + 0.8 * bell(distance, sigma) - nipple, circles)
        lengths.append(found["left_vessel_length_radii"] / 1.5)
        calibres.append(found["left_vessel_calibre_radii"] / (HALF_HEIGHT * sigma))
        forks.append(found["left_vessel_forks"])
    assert_within("length", lengths, 0.8, 1.3)
    assert_within("calibre", calibres, 0.8, 1.4)
    print("one fork", forks.count(1))
    assert forks.count(1) >= 15


@pytest.mark.parametrize("chill", [1, 9])  # the second passes for the room
def test_a_planted_nipple_is_found(chill):
    for values, circles in plain_bodies(5):
        place = places(values.shape, circles[Side.RIGHT], Side.RIGHT)
        thermogram = Thermogram(np.float32(values - chill * bell(place - (0.3 + 0.35j), 0.06)))
        patch = small_patches(cut_patches(thermogram, circles))[Side.RIGHT]
        assert find_nipple(patch, frontal=True) == pytest.approx((0.3, 0.35), abs=0.04)


def test_real_nipples_are_found(data):
    marks = pl.read_csv(data / "dmr-ir/landmarks.csv")
    marks = marks.filter(pl.col("image").str.starts_with("frontal"))
    breasts, nipples = (marks.filter(part=part) for part in ("breast", "nipple"))
    misses = []
    for row in breasts.join(nipples, on=["image", "side"], suffix="_nipple").to_dicts():
        side, radius = Side(row["side"]), (row["width"] + row["height"]) / 4
        circles = {side: Circle(row["x"], row["y"], radius)}
        small = small_patches(cut_patches(read_thermogram(data / "dmr-ir" / row["image"]), circles))
        true = OUTWARDS[side] * (row["x_nipple"] - row["x"]), row["y_nipple"] - row["y"]
        misses.append(math.dist(find_nipple(small[side], frontal=True), np.divide(true, radius)))
    print(sum(np.less(misses, 0.15)), "of", len(misses), "median", np.median(misses))
    assert np.mean(np.less(misses, 0.15)) > 0.9


def test_quadrants_and_areola_follow_the_patients_anatomy():
    circles = {Side.LEFT: Circle(300, 100, 90), Side.RIGHT: Circle(100, 100, 90)}
    place = places((200, 400), circles[Side.RIGHT], Side.RIGHT)
    from_nipple = np.abs(place - (0.4 + 0.4j))
    values = 32 + 1.5 * ((place.real > 0) & (place.imag < 0))
    found = measure(values + 0.5 * (from_nipple < 0.25) - (from_nipple < 0.08), circles)
    expected = {
        "right_quadrant_upper_outer_c": 1.5,
        "right_quadrant_upper_inner_c": 0,
        "left_quadrant_upper_outer_c": 0,
        "left_asymmetry_quadrant_upper_outer_c": -1.5,
        "right_areola_rise_c": 0.5,
        "right_areola_nipple_rise_c": -1,
    }
    assert {name: found[name] for name in expected} == pytest.approx(expected, abs=0.03)


def test_alignment_corrects_a_misplaced_circle(healthy):
    for image in healthy[:5]:
        values, circle = image.thermogram.values, image.circles[Side.LEFT]
        twin = Thermogram(np.hstack([values[:, ::-1] - np.float32(0.5), values]))
        slipped = Circle(circle.x + 0.08 * circle.radius, circle.y - 3, circle.radius * 1.05)
        circles = {
            Side.LEFT: replace(slipped, x=slipped.x + values.shape[1]),
            Side.RIGHT: circle.mirrored(values.shape[1]),
        }
        left, right = (patches := cut_patches(twin, circles)).values()
        difference, mask = difference_map(patches)
        assert (difference.dtype, difference.shape) == (np.float32, mask.shape)
        unaligned = cv2.GaussianBlur(left.values - right.values, (0, 0), 6)
        assert difference[mask].mean() == pytest.approx(0.5, abs=0.03)
        assert difference[mask].std() < 0.25 * unaligned[mask].std()


def test_swapping_the_breasts_negates_the_difference_map(healthy):
    left, right = cut_patches(healthy[0].thermogram, healthy[0].circles).values()
    one, mask = difference_map({Side.LEFT: left, Side.RIGHT: right})
    other, same_mask = difference_map({Side.LEFT: right, Side.RIGHT: left})
    assert np.array_equal(one, -other)
    assert np.array_equal(mask, same_mask)
    with pytest.raises(ValueError, match="both breasts"):
        difference_map({Side.LEFT: left})


def test_only_the_median_follows_a_cameras_offset(healthy):
    names = np.array(FEATURES.names(list(Side)))
    expected = 1.5 * np.isin(names, ["left_breast_median_c", "right_breast_median_c"])
    for image in healthy[:5]:
        patches = cut_patches(image.thermogram, image.circles)
        warmer = {side: Patch(p.values + np.float32(1.5), p.mask) for side, p in patches.items()}
        change = FEATURES.extract(warmer) - FEATURES.extract(patches)
        np.testing.assert_allclose(change, expected, atol=0.005)


def noisier(patient):
    image = next(patient.images())
    noise = np.random.default_rng(patient.number).normal(0, 0.04 * 8**0.5, COHORT.shape)
    return image.thermogram.values + noise, image.circles


def finer(patient):
    image = next(replace(patient, cohort=replace(COHORT, shape=(480, 640))).images())
    return image.thermogram.values, image.circles


@pytest.mark.parametrize("camera", [noisier, finer])
def test_another_camera_shifts_biomarkers_far_less_than_patients_differ(healthy, camera):
    before = pl.DataFrame([measure(image.thermogram.values, image.circles) for image in healthy])
    after = pl.DataFrame([measure(*camera(patient)) for patient in COHORT])
    before, after = (table.to_numpy().reshape(2 * len(COHORT), -1) for table in (before, after))
    shifts = np.abs((after - before).mean(axis=0)) / before.std(axis=0)
    names = FEATURES.breast_names(paired=True)
    print({names[k]: shifts[k].round(2) for k in np.argsort(-shifts)[:4]})
    assert shifts.max() < 0.5


@pytest.mark.parametrize("end", [(5, 45), (25, 45), (45, 45)])
def test_a_line_has_its_length_at_any_slope(end):
    drawn = np.zeros((50, 50), bool)
    drawn[line(5, 5, *end)] = True
    assert skeleton.length(skeleton.thin(drawn)) == pytest.approx(math.dist((5, 5), end), abs=1)


def test_a_spur_is_not_counted_as_a_fork():
    drawn = np.zeros((40, 40), bool)
    drawn[20, 2:38] = drawn[5:20, 15] = drawn[21:24, 25] = True
    assert [skeleton.forks(drawn, shortest=shortest) for shortest in (0, 5)] == [2, 1]
