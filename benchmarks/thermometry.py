"""How well `measure` does, and how long it and `predict` take. ``--write`` renews the reference."""

import logging
import sys
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

import msgspec
import numpy as np
import polars as pl

import mastotherm
from benchmarks.data import reference_data
from benchmarks.jobs import cost
from mastotherm import Side
from mastotherm.core.exams import Exam, Identity, Image, Root, Scan
from mastotherm.pipeline.scanning import in_memory
from mastotherm.synthetic import SyntheticCohort
from mastotherm.thermometry.reference import SHIPPED
from mastotherm.thermometry.visits import locate, temperatures_of

BLANK = Image(root=Root(path=Path()), file="", identity=Identity(patient=""), scan=Scan(stamp=""))


def measured(thermograms, circles=None):
    """The temperatures of one visit's frames, in located circles unless some are given."""
    images = [in_memory(BLANK, each, circles or {}, moved=True) for each in thermograms]
    (own,) = locate([Exam(patient="", images=images)], cache={}, jobs=1).values()
    return temperatures_of(own)


def warmed(image, side, whole=0, peak=0, width=0.2, clock=12, reach=0.4):
    """Warm one breast's half of the picture, and plant a Gaussian spot. Lengths are in radii."""
    circle, values = image.circles[side], image.thermogram.values
    rows, columns = np.indices(values.shape)
    middle, angle = np.mean([each.x for each in image.circles.values()]), clock / 12 * 2 * np.pi
    x, y = (
        circle.x + reach * circle.radius * np.sin(angle),
        circle.y - reach * circle.radius * np.cos(angle),
    )
    spot = np.exp(-((columns - x) ** 2 + (rows - y) ** 2) / (width * circle.radius) ** 2 / 2)
    half = (columns > middle) == (side is Side.LEFT)
    return replace(
        image.thermogram, values=(values + whole * half + peak * spot).astype(np.float32)
    )


def symmetric(image, rng):
    """Her left half and its mirror image, with new noise, so that a planted spot is all excess."""
    values, left = image.thermogram.values, image.circles[Side.LEFT]
    middle = round(np.mean([each.x for each in image.circles.values()]))
    columns = np.arange(values.shape[1])
    both = values[:, np.where(columns < middle, 2 * middle - columns, columns).clip(0, columns[-1])]
    noisy = (both + rng.normal(0, 0.04, both.shape)).astype(np.float32)
    circles = {Side.LEFT: left, Side.RIGHT: replace(left, x=2 * middle - left.x)}
    return replace(image, thermogram=replace(image.thermogram, values=noisy), circles=circles)


def errors_on_torsos(patients, shape=(240, 320)):
    """A row for each healthy synthetic woman, with warmth planted in her located circles."""
    rows = []
    for person in SyntheticCohort(
        patients=patients, sick_share=0, side_views=False, shape=shape, seed=5
    ):
        rng, frames = np.random.default_rng(person.number), list(person.images())
        frames = frames[: 1 + person.number % 3]
        side, sign = (Side.LEFT, 1) if person.number % 2 else (Side.RIGHT, -1)
        whole, peak, width, clock = (
            *rng.uniform((0.2, 1.5, 0.15), (1.5, 3, 0.25)),
            rng.integers(1, 13),
        )
        own = measured([each.thermogram for each in frames])
        truth = measured([frames[0].thermogram], frames[0].circles)
        even = measured([warmed(each, side, whole=whole) for each in frames])
        plant = partial(warmed, side=side, peak=peak, width=width, clock=clock)
        planted = list(map(plant, frames))
        plant = partial(plant, width=rng.uniform(0.04, 0.25))  # narrow ones too
        alone = measured([plant(symmetric(each, rng)) for each in frames]).differences.get("spot")
        spot, true_spot = measured(planted), measured(planted[:1], frames[0].circles)
        rows.append(
            {
                "left": own.breasts[Side.LEFT]["whole"] - truth.breasts[Side.LEFT]["whole"],
                "warming": even.differences["whole"].value
                - own.differences["whole"].value
                - sign * whole,
                "side": spot.spot.side is side,
                "peak": spot.differences["spot"].value - peak,
                "found alone": bool(alone),
                "peak alone": alone and alone.value - peak,
                "size": spot.spot.size / (1.177 * width) - 1,
                "clock": (spot.spot.clock - clock + 6) % 12 - 6,
                **{
                    f"covers {site}": covers(own, truth, site)
                    for site in own.differences
                    if site != "spot"
                },
                "covers spot": covers(spot, true_spot, "spot"),
                "covers planted peak": bool(alone and abs(alone.value - peak) <= alone.uncertainty),
                "uncertainty of the peak": alone and alone.uncertainty,
            }
        )
    return pl.DataFrame(rows)


def covers(own, truth, site):
    if site not in truth.differences:
        return None
    value, uncertainty = own.differences[site]
    return abs(value - truth.differences[site].value) <= uncertainty


def on_dmr_ir(dmr, study):
    result = mastotherm.measure(study.folder)
    table, clinical = result.table, pl.read_csv(dmr / "clinical.csv")
    first = (
        table.drop_nulls("difference_c").unique("patient", keep="first").join(clinical, "patient")
    )
    sided = first.filter(pl.col("affected_side").is_in(["left", "right"]))
    print(f"Measured {len(first)} of {len(clinical)} women")
    agree = (sided["warmer_side"] == sided["affected_side"]).sum()
    print(f"The warmer side is the sick one in {agree} of {len(sided)}")
    print(f"Median uncertainty: {table['uncertainty_c'].median():.2f} °C")
    print(
        f"Changes beyond it: {table['change_exceeds'].sum()} of {table['change_exceeds'].count()}"
    )
    drawn = mastotherm.measure(dmr / "frontal", circles=dmr / "circles-frontal.csv").visits
    pairs = [(a.temperatures, b.temperatures) for a, b in zip(result.visits, drawn, strict=True)]
    pairs = [(a, b) for a, b in pairs if a != b and a.differences and b.differences]
    for site in pairs[0][0].differences:
        hits = [covers(a, b, site) for a, b in pairs if site in a.differences]
        share = pl.Series(hits).mean()
        print(f"  {site}: covers the value in drawn circles in {share:.0%} of {len(hits)}")
    return result.reference


def times(folder, study):
    study.train().save(model := folder / "model")
    cohort = SyntheticCohort(patients=1000, frontal_frames=1, side_views=False, shape=(480, 640))
    mastotherm.write_cohort(cohort, folder / "all", marked=0, format="npy")
    patients = sorted((folder / "all/images").iterdir())
    for size in (1, 100, 1000):
        (images := folder / str(size)).mkdir()
        for patient in patients[:size]:
            (images / patient.name).symlink_to(patient)
        for command in (["measure"], ["predict", model]):
            out = folder / f"{command[0]}-{size}"
            cost(*command, images, "--out", out, label=f"{command[0]}, {size:,} patients")


def main():
    logging.disable()
    dmr = (reference_data() or sys.exit("Set MASTOTHERM_DATA.")) / "dmr-ir"
    errors = errors_on_torsos(120)
    for name, column in errors.to_dict().items():
        sizes = column.cast(float).abs()
        tail = "" if column.dtype == pl.Boolean else f", 95 % within {sizes.quantile(0.95):.2f}"
        print(f"{name}: mean {column.mean():.2f}{tail}")
    with tempfile.TemporaryDirectory() as folder:
        study = mastotherm.Study(Path(folder, "study"))
        study.import_images(dmr / "frontal", labels=dmr / "diagnoses.csv")
        reference = replace(on_dmr_ir(dmr, study), name="DMR-IR")
        if "--write" in sys.argv:
            SHIPPED.write_bytes(msgspec.json.encode(reference) + b"\n")
        else:
            times(Path(folder), study)


if __name__ == "__main__":
    main()
