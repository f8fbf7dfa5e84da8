"""How many altered copies are recognised, and how many strangers: ``python -m benchmarks.copies``.

With a number, it times `check`'s search for duplicates among so many images instead.
"""

import sys
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import compress
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from benchmarks.data import reference_data
from mastotherm import Thermogram, read_thermogram
from mastotherm.core.exams import Scan
from mastotherm.core.types import Floats
from mastotherm.models.distribution import TrainingHashes
from mastotherm.pipeline.scanning import scan_thermogram
from mastotherm.quality.duplicates import similar_pairs
from mastotherm.regions.repair import repaired
from mastotherm.synthetic import SyntheticCohort

MOST = 0.15  # of the picture, on each side
Owned = tuple[str, Thermogram]
Change = Callable[[Floats, Generator], Floats]


def cropped(values: Floats, shares: Sequence[float] | np.ndarray) -> Floats:
    top, bottom, left, right = np.rint(np.repeat(values.shape, 2) * shares).astype(int)
    return values[top : len(values) - bottom, left : values.shape[1] - right]


def crop(values: Floats, rng: Generator) -> Floats:
    return cropped(values, rng.uniform(0, MOST, 4))


def deepest_crop(values: Floats, rng: Generator) -> Floats:
    return cropped(values, [MOST] * 4)


def zoom_in(values: Floats, rng: Generator) -> Floats:
    return cv2.resize(cropped(values, [rng.uniform(0, MOST)] * 4), values.shape[::-1])


def zoom_out(values: Floats, rng: Generator) -> Floats:
    rows, columns = np.rint(np.multiply(values.shape, rng.uniform(0, MOST))).astype(int)
    room = np.percentile(values, 5)
    padded = np.pad(values, ((rows, rows), (columns, columns)), constant_values=room)
    return cv2.resize(padded, values.shape[::-1], interpolation=cv2.INTER_AREA)


def mirror(values: Floats, rng: Generator) -> Floats:
    return values[:, ::-1]


def crop_stretch_mirror(values: Floats, rng: Generator) -> Floats:
    return cv2.resize(crop(values, rng), values.shape[::-1])[:, ::-1]


def crop_halve_round(values: Floats, rng: Generator) -> Floats:
    half = cv2.resize(crop(values, rng), None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return half.round(1)


CHANGES = (crop, deepest_crop, zoom_in, zoom_out, mirror, crop_stretch_mirror, crop_halve_round)


def scan(thermogram: Thermogram) -> Scan:
    return scan_thermogram(repaired(thermogram), Scan(stamp=""))


def altered(images: Sequence[Owned], change: Change) -> list[Scan]:
    rng = np.random.default_rng(1)
    return [scan(replace(each, values=change(each.values, rng).copy())) for _, each in images]


def recognised(originals: Sequence[Scan], copies: Sequence[Scan]) -> tuple[float, float]:
    """The share of the copies that a model knows, and that `check` pairs with their original."""
    count = len(originals)
    pairs = similar_pairs([*originals, *copies], list(map(str, range(2 * count))))
    paired = sum(later - earlier == count for earlier, later, _ in pairs)
    return float(np.mean(TrainingHashes.of(originals).recognise(copies))), paired / count


def confused(owners: Sequence[str], scans: Sequence[Scan]) -> tuple[set[str], set[tuple[str, str]]]:
    """Whom a model of all other women takes for its own, and which two women `check` pairs."""
    each = [TrainingHashes.of([own]) for own in scans]
    whole, breasts = np.vstack([h.hashes for h in each]), np.vstack([h.breasts for h in each])
    known = set()
    for woman in set(owners):
        hers = np.array(owners) == woman
        if any(TrainingHashes(whole[~hers], breasts[~hers]).recognise([*compress(scans, hers)])):
            known.add(woman)
    return known, {(owners[one], owners[other]) for one, other, _ in similar_pairs(scans, owners)}


def real(data: Path, folder: str, *, every: int = 1) -> list[Owned]:
    paths = sorted(path for path in (data / folder).rglob("*") if path.is_file())[::every]
    return [(p.name[:5] if "dmr" in folder else p.name, read_thermogram(p)) for p in paths]


def synthetic(patients: int) -> Iterator[Owned]:
    for patient in SyntheticCohort(patients=patients, frontal_frames=1, shape=(120, 160)):
        yield from ((patient.id, image.thermogram) for image in patient.images())


def time_search(count: int) -> None:
    """A thousand synthetic women's scans stand in for all, and each woman has many frames."""
    scans = [(owner, scan(each)) for owner, each in synthetic(1000)]
    owners, many = zip(*(scans[index % len(scans)] for index in range(count)), strict=True)
    similar_pairs(many[:100], owners[:100])  # compiles
    start = time.process_time()
    pairs = similar_pairs(many, owners)
    print(f"{count} images: {time.process_time() - start:.1f} s, {len(pairs)} pairs")


def main() -> None:
    """DMR-IR's T0374 and T0425 are expected to pair: they have one age, exam date and skin."""
    data = reference_data() or sys.exit("Set MASTOTHERM_DATA.")
    everyone = [(owner, scan(each)) for owner, each in synthetic(1000)]
    for folder in ("dmr-ir/frontal", "dmr-ir/side", "third-camera", "cali/frontal"):
        images = real(data, folder)
        originals = [scan(each) for _, each in images]
        print(f"{folder}, {len(images)} images: recognised by a model, and by check")
        for change in CHANGES:
            by_model, by_check = recognised(originals, altered(images, change))
            print(f"  {change.__name__:20} {by_model:7.1%} {by_check:7.1%}", flush=True)
        everyone += zip((owner for owner, _ in images), originals, strict=True)
    known, pairs = confused(*zip(*everyone, strict=True))
    print(f"Of these and 1,000 synthetic women, a model of the others knows {sorted(known)},")
    print(f"and check pairs {sorted(pairs)}.")


if __name__ == "__main__":
    time_search(int(sys.argv[1])) if sys.argv[1:] else main()
