"""Registration, the rewarming fit and the default method on sequences. None of them is real."""

import logging
import sys
import tempfile
import time
import warnings
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import polars as pl
from scipy.optimize import curve_fit

import mastotherm
from benchmarks.data import reference_data
from benchmarks.timing import seconds
from mastotherm import Side, View
from mastotherm.features.dynamic import DynamicFeatures
from mastotherm.regions.locator import Locator
from mastotherm.regions.registration import Registration
from mastotherm.regions.rewarming import _sampled, fit_rewarming
from mastotherm.synthetic import SyntheticCohort
from mastotherm.synthetic.rewarming import pose, posed, rewarming_frames

TIMES = 15.0 * np.arange(20)
COHORT = SyntheticCohort(
    frontal_frames=1, side_views=False, tumour_strength=0, shape=(120, 160), sequence_frames=20
)


def healthy_pictures(dmr, number):
    healthy = pl.read_csv(dmr / "diagnoses.csv").filter(diagnosis="healthy")["patient"]
    flawed = (dmr / "flaws.csv").read_text("utf-8")
    for patient in [each for each in healthy if each not in flawed][:number]:
        picture = mastotherm.read_thermogram(min((dmr / "frontal" / patient).iterdir()))
        yield patient, picture, Locator().locate(picture, View.FRONTAL)


def registration_errors(picture, circles, rng):
    """The worst error on the rims of the circles, in frames that are cooled, shifted and turned."""
    *frames, last = rewarming_frames(picture, circles, rng, lesion=Side.LEFT, sway=0, breathing=0)
    registration, turns = Registration(last, circles), np.exp(1j * np.arange(8) * np.pi / 4)
    rim = np.concatenate([c.x + 1j * c.y + c.radius * turns for c in circles.values()])
    for frame in frames[::3]:
        warp = pose(frame.values.shape, rng.uniform(-10, 10, 2), rng.uniform(-3, 3))
        found = registration.find(posed(frame.values, warp))
        points = [rim.real, rim.imag, np.ones(len(rim))]
        yield np.inf if found is None else np.hypot(*(found - warp) @ points).max()


def write_cooled(dmr, folder, number, *, speed_up=2, size=0.5):
    """Give healthy real women sequences, and every second one a spot that rewarms early."""
    rows = []
    for index, (patient, picture, circles) in enumerate(healthy_pictures(dmr, number)):
        side = (None, Side.LEFT, None, Side.RIGHT)[index % 4]
        small = replace(
            picture,
            values=cv2.resize(picture.values, None, fx=size, fy=size, interpolation=cv2.INTER_AREA),
        )
        circles = {
            s: mastotherm.Circle(size * c.x, size * c.y, size * c.radius)
            for s, c in circles.items()
        }
        frames = rewarming_frames(
            small, circles, np.random.default_rng(index), lesion=side, speed_up=speed_up
        )
        (folder / "images" / patient).mkdir(parents=True)
        for n, frame in enumerate(frames):
            np.save(
                folder / f"images/{patient}/{patient}.1.1.D.2012-10-08.{n:02}.npy", frame.values
            )
        rows.append((patient, int(bool(side)), side and str(side)))
    pl.DataFrame(rows, ["patient", "diagnosis", "affected_side"], orient="row").write_csv(
        folder / "diagnoses.csv"
    )


def evaluated(folder, method="default", **options):
    study = mastotherm.Study(folder / "study")
    study.import_images(folder / "images", labels=folder / "diagnoses.csv")
    return study.evaluate(method, **options)


def ours(frames, circles):
    patches = mastotherm.cut_patches(frames[-1], circles)
    masks = {side: patch.mask for side, patch in patches.items()}
    fits = fit_rewarming((f.values for f in frames), TIMES, frames[-1], circles, masks)
    DynamicFeatures().extract({s: replace(p, rewarming=fits[s]) for s, p in patches.items()})
    return fits


def peer(frames, circles, fits):
    """OpenCV's ECC at full size, and SciPy's fit for each point of the same grid."""
    stop = cv2.TERM_CRITERIA_EPS | cv2.TERM_CRITERIA_COUNT, 50, 1e-4
    warps = [
        cv2.findTransformECC(
            frames[-1].values, f.values, np.eye(2, 3, dtype="f4"), cv2.MOTION_AFFINE, stop
        )[1]
        for f in frames
    ]
    for side, circle in circles.items():
        stack = np.array(
            [_sampled(f.values, w, circle, side) for f, w in zip(frames, warps, strict=True)]
        )
        for curve in stack[:, fits[side].mask].T:
            with warnings.catch_warnings(action="ignore"), suppress(RuntimeError):
                curve_fit(
                    lambda t, a, b, tau: a - b * np.exp(-t / tau), TIMES, curve, (curve[-1], 1, 100)
                )


def main():
    logging.disable()
    cv2.setNumThreads(1)
    dmr, rng = (
        (reference_data() or sys.exit("Set MASTOTHERM_DATA.")) / "dmr-ir",
        np.random.default_rng(0),
    )
    pictures = [own[1:] for own in healthy_pictures(dmr, 20)]
    errors = [error for own in pictures for error in registration_errors(*own, rng)]
    print(
        f"Registration of {len(errors)} frames: median {np.median(errors):.2f} px,",
        f"worst {max(errors):.2f} px",
    )
    frames, circles = list(rewarming_frames(*pictures[0], rng)), pictures[0][1]
    own, started = seconds(lambda: ours(frames, circles)), time.perf_counter()
    peer(frames, circles, ours(frames, circles))
    theirs = time.perf_counter() - started - own
    print(f"20 frames: {own:.3f} s, beside {theirs:.1f} s: {theirs / own:.0f} times")
    cohorts = {
        "synthetic": COHORT,
        "no lesions": replace(COHORT, rewarming_speed=1),
        "no lesions, the sick sway more": replace(COHORT, rewarming_speed=1, sway_bias=2),
        "no lesions, the sick have fewer frames": replace(
            COHORT, rewarming_speed=1, frames_bias=10
        ),
        "real frames, cooled": 2,
        "the same without lesions": 1,
    }
    for name, cohort in cohorts.items():
        with tempfile.TemporaryDirectory() as folder:
            if isinstance(cohort, int):
                write_cooled(dmr, Path(folder), 80, speed_up=cohort)
            else:
                mastotherm.write_cohort(cohort, folder, marked=0, format="npy")
            result = evaluated(Path(folder))
        auc, side = result.metrics["auc"], result.side["value"]
        print(
            f"{name}: AUC {auc.value:.2f} ({auc.low:.2f}–{auc.high:.2f}), side {side:.0%},", end=" "
        )
        print(result.audit.confounders, result.probes.failed, flush=True)


if __name__ == "__main__":
    main()
