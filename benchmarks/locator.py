"""The shipped locator on patients that it has not seen: ``python -m benchmarks.locator``."""

import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import polars as pl
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from benchmarks.data import reference_data
from benchmarks.timing import seconds
from mastotherm import Circle, Side, Thermogram, View, cut_patches, read_thermogram
from mastotherm.core.types import Floats, Unit
from mastotherm.features import PaperFeatures
from mastotherm.pipeline import changes
from mastotherm.regions.absence import Contours, compare_contours
from mastotherm.regions.detector import Detector, shipped
from mastotherm.regions.skin import hundredths, skin_threshold
from training.examples import patient_folds

#: Each planted hot spot's peak in °C, and its sigma in breast radii.
HOT_SPOTS = ((2, 0.25), (4, 0.25), (6, 0.1), (6, 0.25), (6, 0.4))
MEASURES = list(Contours._fields)
#: Taken off the fitted log odds, because a false alarm costs a woman her result.
CAUTION = 0.5


def pictures(data: Path) -> Iterator[tuple[str, Thermogram, View, Detector]]:
    """Each with the one network that never saw its patient."""
    fold_of = patient_folds(data / "dmr-ir")
    for path in sorted([*data.glob("dmr-ir/frontal/*/*"), *data.glob("dmr-ir/side/*/*")]):
        name, thermogram = path.relative_to(data / "dmr-ir").as_posix(), read_thermogram(path)
        member = shipped().members[fold_of[path.parent.name]]
        view = View(path.stem[-6:]) if name.startswith("side") else View.FRONTAL
        yield name, thermogram, view, Detector([member])


def scores(data: Path) -> dict[str, list[float]]:
    """Dice for each breast, and for each picture whether its view was right."""
    dmr, reference = data / "dmr-ir", defaultdict(dict)
    for folder in ("frontal", "side"):
        for image, side, *circle in pl.read_csv(dmr / f"circles-{folder}.csv").rows():
            reference[f"{folder}/{image}"][Side(side)] = Circle(*circle)
    flawed, found = set(pl.read_csv(dmr / "flaws.csv")["image"]), defaultdict(list)
    for name, thermogram, view, network in pictures(data):
        kind, detection, values = (
            name.partition("/")[0],
            network.detect(thermogram),
            thermogram.values,
        )
        if name not in flawed:
            circles = detection.circles(view)
            found[f"{kind} Dice"] += [
                circles[side].dice(each) for side, each in reference[name].items()
            ]
        if view is View.FRONTAL:
            other, its_view, label = as_grey(values), view, "frontal view, grey"
        else:
            other, its_view, label = (
                replace(thermogram, values=values[:, ::-1]),
                view.mirrored,
                "side view, mirrored",
            )
        found[f"{kind} view"].append(detection.torso and detection.view is view)
        second = network.detect(other)
        found[label].append(second.torso and second.view is its_view)
    return found


def as_grey(values: Floats) -> Thermogram:
    """Render temperatures in 256 levels."""
    levels = np.interp(values, np.percentile(values, (0.5, 99.9)), (0, 255))
    return Thermogram(levels.round().astype("f4"), Unit.GREY)


def camera_changes(values: Floats, rng: np.random.Generator) -> dict[str, Thermogram]:
    """Return the picture as other cameras would take it."""
    scene, move = (Thermogram(values), {}), np.array([[1.0, 0, 15], [0, 1, 15]])
    shifted = cv2.warpAffine(values, move, values.shape[::-1], borderMode=cv2.BORDER_REPLICATE)
    return {
        "blur": changes.blur(scene, rng, 1.2)[0],
        "noise": changes.noise(scene, rng, 0.08)[0],
        "rounding": Thermogram(values.round(1)),
        "half size": changes.resize(scene, rng, 0.5)[0],
        "offset": changes.offset(scene, rng, 1.5)[0],
        "shift": Thermogram(shifted),
        "mirror": Thermogram(values[:, ::-1]),
        "grey": as_grey(values),
    }


def lesions(
    values: Floats, breasts: list[Circle], rng: np.random.Generator
) -> dict[str, Thermogram]:
    """Return the picture with each hot spot somewhere in a breast, and with one breast warmer."""
    y, x = (each.astype(np.float32) for each in np.indices(values.shape, sparse=True))
    heat = {}
    for peak, sigma in HOT_SPOTS:
        breast = breasts[rng.integers(2)]
        off = complex(0.7 * rng.random() ** 0.5 * np.exp(2j * np.pi * rng.random()))
        across, down = (x - breast.x) / breast.radius, (y - breast.y) / breast.radius
        squared = (across - off.real) ** 2 + (down - off.imag) ** 2
        heat[f"spot {peak} °C, {sigma}"] = peak * np.exp(-squared / (2 * sigma**2))
    for name, rim in {"soft": 0.3, "sharp": 0.01}.items():
        breast = breasts[rng.integers(2)]
        inside = 1 - np.hypot(x - breast.x, y - breast.y) / breast.radius
        heat[f"warmer, {name} rim"] = 2 * np.clip(0.5 + inside / rim, 0, 1)
    return {name: Thermogram(values + each) for name, each in heat.items()}


def contours(data: Path, *, varied: bool = True) -> pl.DataFrame:
    """Compare the breasts of each frontal picture and, if asked, of its changed versions."""
    flaws = pl.read_csv(data / "dmr-ir/flaws.csv")
    absent = set(flaws.filter(pl.col("flaw").str.contains("mastectomy|absent|dressing"))["image"])
    rng, rows = np.random.default_rng(2027), []
    for name, original, view, network in pictures(data):
        if view is not View.FRONTAL:
            continue
        versions = {"plain": original}
        if varied:
            versions |= camera_changes(original.values, rng)
        if varied and name not in absent:
            breasts = list(network.detect(original).circles(view).values())
            versions |= lesions(original.values, breasts, rng)
        for version, thermogram in versions.items():
            detection, values = network.detect(thermogram), hundredths(thermogram.values)
            threshold = skin_threshold(values, thermogram.unit)
            found = compare_contours(
                values, threshold, list(detection.circles(view).values()), detection.network_odds
            )
            judged = detection.torso and detection.view is view
            rows.append((name, name.split("/")[1], name in absent, version, judged, *found))
    columns = ["image", "patient", "absent", "version", "judged", *MEASURES]
    diagnoses = pl.read_csv(data / "dmr-ir/diagnoses.csv")
    return pl.DataFrame(rows, columns, orient="row").join(
        diagnoses, "patient", maintain_order="left"
    )


def fit_absence(table: pl.DataFrame) -> tuple[np.ndarray, float]:
    """Return the weights and the bias. A picture's versions together count as one picture."""
    scaler, share = StandardScaler(), table.select(1 / pl.len().over("image")).to_series()
    scaled = scaler.fit_transform(table[MEASURES].to_numpy())
    model = LogisticRegression(alpha=0.25).fit(
        scaled, table["absent"], sample_weight=share.to_numpy()
    )
    weights = model.coef_[0] / scaler.scale_
    return weights, model.intercept_[0] - weights @ scaler.mean_ - CAUTION


def flag_held_out(table: pl.DataFrame) -> pl.DataFrame:
    """Flag each patient's pictures with weights that were fitted to all other patients."""
    flagged = []
    for own in table.partition_by("patient"):
        weights, bias = fit_absence(table.filter(pl.col("patient") != own["patient"][0]))
        above = pl.Series(own[MEASURES].to_numpy() @ weights + bias > 0)
        flagged.append(own.with_columns(flagged=own["judged"] & above))
    return pl.concat(flagged)


def print_absence(data: Path) -> None:
    """Print the weights for `regions.absence`, and what they flag in held-out patients."""
    table = flag_held_out(contours(data))
    weights, bias = fit_absence(table)
    print(f"Absence: weights {weights.round(2)}, bias {bias:.2f}")
    flagged, absent, plain = pl.col("flagged"), pl.col("absent"), pl.col("version") == "plain"
    table = table.with_columns(before=flagged.filter(plain).first().over("image"))
    counts = {
        "found": flagged & absent,
        "of absent": absent,
        "false alarms": flagged & ~absent,
        "of others": ~absent,
        "newly flagged": flagged & ~pl.col("before"),
        "no longer": ~flagged & pl.col("before"),
    }
    sums = [each.sum().alias(name) for name, each in counts.items()]
    with pl.Config(tbl_rows=-1):
        print(table.group_by("version", maintain_order=True).agg(sums))
        print(table.filter(plain).group_by("diagnosis", maintain_order=True).agg(sums[:4]))
    first = table.filter(plain)
    seen = (shipped().detect(read_thermogram(data / "dmr-ir" / name)) for name in first["image"])
    together = first.with_columns(flagged=pl.Series([each.incomplete > 0.5 for each in seen]))
    print("With the shipped weights and all five networks' circles:", together.select(sums[:4]))


def main() -> None:
    data = reference_data() or sys.exit("Set MASTOTHERM_DATA.")
    for name, values in scores(data).items():
        tail = f", 5th percentile {np.percentile(values, 5):.3f}" if "Dice" in name else ""
        print(f"{name:20} mean {np.mean(values):.3f} of {len(values)}{tail}")
    print_absence(data)
    new = Thermogram(read_thermogram(min(data.glob("dmr-ir/frontal/*/*"))).values + np.float32(0.1))
    circles = shipped().detect(new).circles(View.FRONTAL)
    locating = seconds(partial(shipped().detect, new))
    extracting = seconds(lambda: PaperFeatures().extract(cut_patches(new, circles)))
    print(
        f"A new picture: {locating * 1000:.1f} ms to locate, {extracting * 1000:.1f} ms to extract"
    )


if __name__ == "__main__":
    main()
