"""Answers that can be checked on paper. pyfeats gets one wrong in each family."""

import pickle

import numpy as np
import pytest

from mastotherm.core.errors import RegionError
from mastotherm.features import FAMILIES, dwt, fdta, fos, fps, glszm, lbp, ngtdm, sfm

DOWN, ACROSS = np.indices((128, 128))
DISC = np.hypot(DOWN - 63.5, ACROSS - 63.5) < 60
NOISE = np.random.default_rng(0).normal(size=DISC.shape)
SKIN = 33 + 1.5 * np.sin(ACROSS / 20) + 0.1 * NOISE

each_family = pytest.mark.parametrize("family", FAMILIES, ids=lambda family: family.name)


def test_fos_is_exact_on_floats_negatives_and_constants():
    assert fos([[31.25, 31.5], [31.75, 33.5]])["mean"] == 32
    assert fos([[-3.0, -1.0]])["minimum"] == -3
    assert fos(np.full((9, 9), 100))["mean"] == 100
    assert fos([[1e9, 1e9 + 1]])["variance"] == 0.25


def test_ngtdm_counts_shares_of_the_levels_that_are_present():
    # s = (1, 1) and p = (1/2, 1/2).
    expected = {"coarseness": 1, "contrast": 0.25, "busyness": 1, "complexity": 1, "strength": 1}
    assert ngtdm([[1, 2]]) == pytest.approx(expected)
    small, large = (ngtdm(np.tile([[1, 2]], (1, n)))["contrast"] for n in (5, 500))
    assert small == pytest.approx(large)


def test_glszm_zones_are_8_connected_and_end_at_the_mask():
    assert glszm(np.eye(3))["zone_percentage"] == 2 / 9
    split = glszm([[5, 5, 5, 5]], [[1, 1, 0, 1]])  # a zone of two, and a zone of one
    assert split["large_zone_emphasis"] == (4 + 1) / 2
    assert split["zone_size_entropy"] == 1


@pytest.mark.parametrize("period", range(2, 9))
@pytest.mark.parametrize("ramp", [ACROSS, DOWN + ACROSS, 0.3 * DOWN - 0.7 * ACROSS])
def test_sfm_finds_stripes_periodic_and_a_ramp_not(period, ramp):
    assert sfm(ACROSS % period < period / 2, DISC)["periodicity"] == 1
    assert sfm(ramp, DISC)["periodicity"] == 0


@pytest.mark.parametrize(("surface", "hurst"), [(0.3 * DOWN + ACROSS, 1), (NOISE, 0)])
def test_fdta_gives_1_for_a_ramp_and_0_for_noise(surface, hurst):
    assert list(fdta(surface, DISC).values()) == pytest.approx(
        [hurst] * 4, abs=1e-4 if hurst else 0.1
    )


def test_fdta_gives_a_half_for_brownian_motion():
    walks = np.random.default_rng(0).normal(size=(2, 2000)).cumsum(axis=1)
    assert fdta(walks[0, :, None] + walks[1])["hurst_1px"] == pytest.approx(0.5, abs=0.03)


@pytest.mark.parametrize(("wavelength", "ring"), [(3, "under_4px"), (6, "4_8px"), (23, "16_32px")])
@pytest.mark.parametrize("degrees", [0, 45, 90, 135])
def test_a_sinusoids_power_falls_in_its_ring_and_wedge(wavelength, ring, degrees):
    along = ACROSS * np.cos(np.radians(degrees)) - DOWN * np.sin(np.radians(degrees))
    found = fps(33 + np.sin(2 * np.pi * along / wavelength), DISC)
    assert found[f"ring_{ring}"] > 0.9
    assert found[f"wedge_{degrees}deg"] > 0.9


def test_lbp_measures_the_histogram_and_not_the_codes():
    # Half of the pixels see only equal or brighter neighbours, and half see two equal ones.
    found = lbp(ACROSS % 2)
    assert (found["r1_energy"], found["r1_entropy"]) == (0.5, 1)


def test_dwt_does_not_measure_the_rim():
    assert set(dwt(np.where(DISC, 33.0, 20.0), DISC).values()) == {0}


@each_family
@pytest.mark.parametrize("value", [0, 33.33, -1])
def test_a_constant_region_has_defined_values(family, value):
    assert np.isfinite(list(family(np.full(DISC.shape, value), DISC).values())).all()


def test_skin_has_rich_texture_that_one_cold_pixel_does_not_rescale():
    chilled = SKIN.copy()
    chilled[64, 64] = 5
    assert fos(SKIN, DISC)["entropy"] > 5.5
    for family, name in ((fos, "entropy"), (sfm, "coarseness"), (glszm, "zone_percentage")):
        assert family(chilled, DISC)[name] == pytest.approx(family(SKIN, DISC)[name], rel=0.01)


def test_hundredths_of_a_degree_are_not_mistaken_for_grey_levels():
    hundredths = np.rint(3300 + 20 * NOISE).astype(int)
    assert ngtdm(hundredths, DISC) == ngtdm(hundredths, DISC, levels=64)


def test_fps_does_not_depend_on_where_the_region_lies():
    assert fps(SKIN[3:, 2:], DISC[3:, 2:]) == pytest.approx(fps(SKIN, DISC), rel=1e-4)


def test_a_family_can_be_sent_to_another_process():
    assert pickle.loads(pickle.dumps(glszm)) is glszm


@each_family
def test_any_kind_of_mask_and_any_memory_layout_give_the_same(family):
    expected = family(SKIN, DISC)
    for mask in (
        DISC.astype(int),
        DISC * np.uint8(255),
        DISC * 1.0,
        DISC.tolist(),
        DISC.T,
        (DISC * np.uint8(255)).view(bool),
    ):
        assert family(SKIN, mask) == expected
    frozen = np.asfortranarray(SKIN)
    frozen.flags.writeable = False
    assert family(frozen, DISC) == expected
    assert family(SKIN.astype(">f8"), DISC) == expected
    assert family(np.ma.masked_array(SKIN, ~DISC)) == expected


@each_family
@pytest.mark.parametrize(
    ("arguments", "levels", "error", "message"),
    [
        ((SKIN[0],), None, ValueError, r"2-D array .* \(128,\)"),
        ((SKIN + 1j,), None, ValueError, "real numbers"),
        ((SKIN, DISC[1:]), None, ValueError, r"mask has shape \(127, 128\)"),
        ((SKIN, np.where(DISC, 1, np.nan)), None, ValueError, "mask holds NaN"),
        ((SKIN, DISC), 257, ValueError, "not 257"),
        ((SKIN, DISC * 0), None, RegionError, "mask is empty"),
        ((np.where(DOWN == 64, np.nan, SKIN), DISC), None, RegionError, "NaN"),
        ((np.where(DOWN == 64, -np.inf, SKIN), DISC), None, RegionError, "infinity"),
        ((np.zeros((4001, 4000), np.uint8),), None, RegionError, "the limit is"),
    ],
)
def test_bad_arguments_are_named(family, arguments, levels, error, message):
    with pytest.raises(error, match=message):
        family(*arguments, levels=levels)
