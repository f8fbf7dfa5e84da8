"""Each patient's covariates: what her images show of their making, and the table's columns."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from statistics import fmean, mode

from mastotherm.core.exams import Exam
from mastotherm.core.text import plain
from mastotherm.core.types import DRAWN, LOCATED
from mastotherm.io.cohort.covariates import Value, column_name
from mastotherm.pipeline.measuring import Measurement

PROTOCOL = "protocol"
#: "yes" or "no", where a study lacks the images of some patients whom another program scored.
HAS_IMAGES = "images in the study"
#: After the name of a number or a date, when its values are taken as categories.
EXACT = " (exact)"
FROM_PIXELS = ("noise", "sharpness", "quantisation")
OF_IMAGING = (
    *("camera", "file format", "resolution", PROTOCOL, "room temperature", "framing", *FROM_PIXELS),
    *("motion", "frame count", "visit count", "available views", "origin of circles"),
    HAS_IMAGES,
)
#: What the audit calls the background control, and its covariates taken together.
OWN_CHECKS = BACKGROUND, TOGETHER = "background", "all of these"

Covariates = Mapping[str, Value | None]


def imaging_of(
    own: Sequence[Measurement],
    groups: Collection[str],
    exams: Sequence[Exam],
    drawn: Collection[int],
) -> Covariates:
    """Describe how a patient was imaged. ``drawn`` are the images that have drawn circles."""
    scans = [each.image.scan for each in own]
    protocols = sorted({str(each.image.protocol) for each in own if each.image.protocol})
    return {
        "camera": mode(scan.camera for scan in scans),
        "file format": mode(", ".join(filter(None, (s.format, s.dialect))) for s in scans),
        "resolution": mode(f"{scan.columns} × {scan.rows}" for scan in scans),
        PROTOCOL: " and ".join(protocols) or None,
        "room temperature": mean(scan.room for scan in scans),
        # A breast's diameter, as a share of the picture's shorter edge.
        "framing": mean(
            2 * c.radius / min(m.image.scan.shape) for m in own for c in m.circles.values()
        ),
        "noise": mean((scan.camera_noise for scan in scans), digits=5),
        "sharpness": mean(scan.focus for scan in scans),
        "quantisation": mode(scan.step for scan in scans),
        "frame count": sum(
            len(m.series.frames) if m.series and m.stands_for_series else 1 for m in own
        ),
        "motion": mean(fmean(each.series.motion) for each in own if each.series),
        "visit count": len(exams),
        "available views": ", ".join(sorted(groups)),
        "origin of circles": DRAWN if any(m.image.id in drawn for m in own) else LOCATED,
    }


def names_beside(known: Iterable[Covariates], columns: Iterable[str]) -> dict[str, str]:
    """Return what each of a table's columns is called, so that none hides a covariate of ours."""
    spelling = {plain(name): name for name in dict.fromkeys(n for own in known for n in own)}
    taken = {*OWN_CHECKS, *spelling.keys() & set(OF_IMAGING)}
    names = {name: column_name(name, taken=plain(name) in taken) for name in columns}
    return {name: spelling.get(plain(own), own) for name, own in names.items()}


def mean(values: Iterable[float | None], digits: int = 3) -> float | None:
    """Return the rounded mean of the known values."""
    known = [value for value in values if value is not None]
    return round(fmean(known), digits) if known else None
