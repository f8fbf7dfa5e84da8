"""Features' names in plain words."""

import re

from mastotherm.core.types import Side
from mastotherm.features.catalogue import family_and_filter
from mastotherm.models.pairing import DIFFERENCE, MEAN, NEAR
from mastotherm.report.wording import upper_first

_FAMILIES = {
    "fos": "Level and spread of values",
    "ngtdm": "Local contrast",
    "sfm": "Coarseness of texture",
    "fdta": "Fractal roughness",
    "fps": "Size and direction of patterns",
    "glszm": "Even zones",
    "lbp": "Finest patterns",
    "dwt": "Wavelet detail",
    "breast": "Warmth of the whole breast",
    "quadrant": "Warmth by quadrant",
    "spot": "Hot spots",
    "vessel": "Vessels",
    "areola": "Nipple and areola",
    "difference": "Mirrored left–right difference",
    "asymmetry": "Asymmetry of spots, vessels and warmth",
    "histogram": "Temperature histogram",
    "hu": "Shape of the warm area",
    "embedding": "Pretrained network's description",
    "blob": "Round warm spots",
    "warmer": "Warmth against the other breast",
    "pattern": "Pattern that both breasts share",
    "rewarming": "Rewarming of both breasts",
    "faster": "Rewarming against the other breast, by quadrant",
    "early": "One-sided early rewarming",
    "hog": "Direction of edges",
}
_FILTERS = {
    "original": "unfiltered",
    "laplace": "fine detail (Laplace)",
    "gradient": "edges (gradient)",
    "gaussian": "smoothed (Gaussian)",
    "minimum": "coolest nearby (minimum)",
}
_BIOMARKERS = {
    "blob_narrow_c": "narrow round warm spots",
    "blob_medium_c": "medium round warm spots",
    "blob_wide_c": "wide warm spots that the other breast lacks",
    "warmer_median_c": "median temperature above the other breast's",
    "warmer_vessels": "vessels, against the other breast's",
    "pattern_fine_contrast": "contrast of the fine pattern in both breasts",
    "pattern_coarse_contrast": "contrast of the coarse pattern in both breasts",
    "pattern_fine_skew": "fine warm lines against cool ones, in both breasts",
    "pattern_coarse_skew": "coarse warm patches against cool ones, in both breasts",
    "early_rate": "rate of rewarming, against the other breast's",
    "early_rate_narrow_spot": "narrow spot with a high rate of rewarming",
    "early_rate_wide_spot": "wide spot with a high rate of rewarming",
    "early_share": "earliness of rewarming, against the other breast's",
    "early_share_narrow_spot": "narrow spot that rewarms early",
    "early_share_wide_spot": "wide spot that rewarms early",
    "breast_median_c": "median skin temperature",
    "breast_spread_c": "spread of skin temperatures",
    "breast_warmest_c": "how far the warmest skin stands out",
    "breast_coolest_c": "how far the coolest skin stands out",
    "quadrant_upper_outer_c": "warmth of the upper outer quadrant",
    "quadrant_upper_inner_c": "warmth of the upper inner quadrant",
    "quadrant_lower_outer_c": "warmth of the lower outer quadrant",
    "quadrant_lower_inner_c": "warmth of the lower inner quadrant",
    "spot_number": "number of hot spots",
    "spot_area_share": "area of hot spots",
    "spot_peak_rise_c": "rise of the hottest spot",
    "spot_peak_size_share": "size of the hottest spot",
    "spot_mean_rise_c": "mean rise of hot spots",
    "vessel_length_radii": "length of vessels",
    "vessel_density_per_radius": "density of vessels",
    "vessel_forks": "number of forks in vessels",
    "vessel_calibre_radii": "width of vessels",
    "vessel_contrast_c": "warmth of vessels",
    "areola_rise_c": "warmth of the areola",
    "areola_nipple_rise_c": "warmth of the nipple",
    "difference_mean_c": "mean left–right difference",
    "difference_spread_c": "unevenness of the left–right difference",
    "difference_upper_c": "upper end of the left–right difference",
    "difference_peak_c": "largest left–right difference",
    "difference_focal_peak_c": "largest focal left–right difference",
    "difference_unmatched_peak_c": "warmth with no match in the other breast",
    "difference_warmer_share": "area over 1 °C warmer than the other breast",
    "difference_correlation": "likeness of the two breasts' patterns",
    "difference_at_spot_c": "hottest spot against its mirrored site",
    "difference_one_sided_spot_c": "rise of a one-sided hot spot",
}
_ROWS = ("top", "upper part", "middle", "lower part", "bottom")
_COLUMNS = ("inner edge", "inner side", "centre", "outer side", "outer edge")
_BREASTS = {
    MEAN: "mean of both breasts",
    DIFFERENCE: "gap between the breasts",
    NEAR: "near breast",
    **{str(side): f"{side} breast" for side in Side},
}


def describe_family(family: str) -> str:
    """Return a feature family's name in plain words."""
    return _FAMILIES.get(family, upper_first(family))


def describe_filter(name: str) -> str:
    """Return a filter's name in plain words."""
    return upper_first(_FILTERS[name])


def describe_feature(name: str) -> str:
    """Return the name of a breast's feature in plain words.

    >>> describe_feature("asymmetry_spot_number")
    'Asymmetry in number of hot spots'
    >>> describe_feature("gradient_ngtdm_busyness")
    'Local contrast: busyness · edges (gradient)'
    """
    if biomarker := _BIOMARKERS.get(name.removeprefix("asymmetry_")):
        return upper_first("asymmetry in " * (name not in _BIOMARKERS) + biomarker)
    if cell := re.fullmatch(r"pattern_row(\d)_column(\d)_(c|detail)", name):
        what, last = ("Warmth", 4) if cell[3] == "c" else ("Fine detail", 2)
        row, column = (round(4 * int(index) / last) for index in cell.groups()[:2])
        return f"{what} of both breasts: {_ROWS[row]}, {_COLUMNS[column]}"
    if own := re.fullmatch(r"(rewarming|faster)_(.+)_(rise_c|rate_c|log_tau)", name):
        what = {"rise_c": "Rise", "rate_c": "Initial rate", "log_tau": "Time constant"}[own[3]]
        against = ", against the other breast" * (own[1] == "faster")
        return f"{what} of rewarming: {own[2].replace('_', ' ')}{against}"
    if cool := re.fullmatch(r"pattern_percentile_(\d+)_c", name):
        return f"The coolest {cool[1]} % of the skin of both breasts"
    family, version = family_and_filter(name)
    detail = name.partition(f"{family}_")[2].replace("_", " ")
    filtered = f" · {_FILTERS[version]}" * (version != "original")
    return f"{describe_family(family)}: {detail}{filtered}"


def describe_column(name: str) -> str:
    """Return the name of one of `Method.columns` in plain words.

    >>> describe_column("difference_difference_peak_c")
    'Largest left–right difference, gap between the breasts'
    """
    first, _, rest = name.partition("_")
    if first == DIFFERENCE and rest.startswith("asymmetry_"):  # left − right, less right − left
        return f"{describe_feature(rest)}, doubled and unsigned"
    return f"{describe_feature(rest)}, {_BREASTS[first]}"
