"""Agreement with published values and with other libraries."""

import json

import numpy as np
import polars as pl
import pytest
import pywt
from scipy import ndimage, stats
from skimage.feature import local_binary_pattern

from benchmarks.data import marked_images
from mastotherm import cut_patches
from mastotherm.features import dwt, filters, fos, glszm, lbp, ngtdm
from mastotherm.synthetic import SyntheticCohort
from tests.features.oracles import depth

IBSI_IDS = {
    fos: "Q4LE ECT3 KE2A IPH6 1GSF QG58 Y12H 8DWT 84IY SALO 2OJQ 4FUA 1128 N72L 7TET 9S40 N8CA "
    "5ZWQ TLU2 BJ5W",
    ngtdm: "QCDE 65HE NQ30 HDEZ 1X9X",
    glszm: "9SAK 48P8 XMSY 5GN9 5RAI HW1V YH51 J17V JNSA Y1RO 4JP3 VB3A P30P BYLV 3NSA GU8N",
}


@pytest.mark.parametrize("family", IBSI_IDS, ids=lambda family: family.name)
def test_reproduces_the_ibsi_phantom_to_its_three_digits(data, family):
    phantom = json.loads((data / "ibsi/phantom.json").read_text("utf-8"))
    image, mask = np.array(phantom["image"]), np.array(phantom["mask"])
    slices = (
        [(np.vstack(image), np.vstack(mask))] if family is fos else zip(image, mask, strict=True)
    )
    found = np.mean([list(family(*each).values()) for each in slices], axis=0)
    table = pl.read_csv(data / "ibsi/reference_values.csv", infer_schema=False)
    table = table.filter(pl.col("aggregation").is_in(["2D", "whole ROI"]))
    reference = dict(table.select("ibsi_id", "value").rows())
    expected = [float(reference[code]) for code in IBSI_IDS[family].split()]
    assert [float(f"{value:.3g}") for value in found] == expected


@pytest.fixture(scope="module", params=["synthetic", "real"])
def patches(request):
    if request.param == "real":
        marked = list(marked_images(request.getfixturevalue("data"), every=28))
    else:
        images = (next(patient.images()) for patient in SyntheticCohort(patients=2))
        marked = [(image.thermogram, image.circles) for image in images]
    return [patch for each in marked for patch in cut_patches(*each).values()]


@pytest.mark.filterwarnings("ignore:Applying `local_binary_pattern` to floating-point")
@pytest.mark.parametrize("radius", [1, 2, 3])
def test_lbp_agrees_with_scikit_image(patches, radius):
    for patch in patches:
        codes = local_binary_pattern(patch.values, 8 * radius, radius, "uniform")
        counts = np.bincount(codes[depth(patch.mask) > radius].astype(int))
        found = lbp(patch.values, patch.mask)
        assert found[f"r{radius}_entropy"] == pytest.approx(stats.entropy(counts, base=2), rel=1e-3)
        energy = (counts**2).sum() / counts.sum() ** 2
        assert found[f"r{radius}_energy"] == pytest.approx(energy, rel=1e-3)


def test_dwt_agrees_with_pywavelets(patches):
    for patch in patches:
        inside = np.where(patch.mask, patch.values.astype(float), np.nan)
        _, *levels = pywt.wavedec2(inside, "haar", level=3)
        bands = [abs(band) for level in reversed(levels) for band in level]
        expected = [statistic(band) for band in bands for statistic in (np.nanmean, np.nanstd)]
        assert list(dwt(patch.values, patch.mask).values()) == pytest.approx(expected, rel=1e-4)


def test_filters_agree_with_scipy(patches):
    for patch in patches:
        image = patch.values.astype(float)
        fourier = np.fft.ifft2(ndimage.fourier_gaussian(np.fft.fft2(image), 2)).real
        expected = {
            "laplace": (ndimage.laplace(image), 3e-5),
            "gradient": (ndimage.gaussian_gradient_magnitude(image, 2), 3e-5),
            "gaussian": (fourier, 3e-4),
            "minimum": (ndimage.minimum_filter(image, 5), 0),
        }
        for name, (values, tolerance) in expected.items():
            gaps = abs(filters.VERSIONS[name](patch.values) - values)
            assert gaps[depth(patch.mask) > 8].max() <= tolerance, name
