"""What can be noticed about an image. What is then set aside is for `policy` alone to say."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from mastotherm.core.detection import NO_TORSO_MESSAGE
from mastotherm.core.exams import Exam, Image
from mastotherm.core.types import Circles, circles_of
from mastotherm.quality.images import BLURRED, SOFT

RULED_OUT = 0.02  # the probability of the view that the name gives
LONE_BREAST = "a breast seems to be absent or covered."
MOVED = "If the images have moved, say where with `mastotherm relink`."
_INCOMPLETE = 0.5  # the detector's probability
_MIN_SKIN = 0.6  # of the middle of a circle
_WIDEST_SENSOR = 0.72  # rows for each column
# From a circle's centre to the edge, in radii. Where a picture's lower part is missing, the
# detector draws the breasts smaller and higher than they are, so it needs more room there.
_MIN_ROOM, _MIN_ROOM_IF_SHORT = 0.85, 1.35


class Kind(StrEnum):
    """What a finding is about."""

    UNREADABLE = "unreadable"
    MISSING = "missing"
    IMPLAUSIBLE = "implausible"
    REPAIRED = "repaired"
    OPTION = "reading_option"
    BLURRED = "blurred"
    NO_TORSO = "no_torso"
    WRONG_VIEW = "wrong_view"
    INCOMPLETE = "incomplete"
    ABSENT = "absent"
    MIXED = "mixed_visit"
    SEQUENCE = "sequence"
    MOTION = "motion"
    COPY = "copy"
    DUPLICATE = "duplicate"
    LOOK_ALIKE = "look_alike"
    NO_DIAGNOSIS = "no_diagnosis"
    NO_IMAGES = "no_images"
    CONFLICT = "conflicting_diagnosis"
    CHANGED = "changed_diagnosis"
    MANUAL = "manual"

    @property
    def phrase(self) -> str:
        return self.replace("_", " ")


class QualityWarning(NamedTuple):
    """What a check noticed."""

    kind: Kind
    message: str
    #: Whether a result that rests on it would be wrong.
    serious: bool = False
    #: For a duplicate or a copy, the other image.
    related: str | None = None


@dataclass(frozen=True, kw_only=True)
class Finding:
    """A warning, whom it concerns, and what the policy did about it."""

    kind: Kind
    patient: str
    image: str | None = None
    related: str | None = None
    message: str
    #: Whether it sets the image aside, or keeps the patient out of evaluation and training.
    excluded: bool

    @property
    def subject(self) -> str:
        return self.image or self.patient


def check_file(image: Image, exam: Exam) -> Iterator[QualityWarning]:
    """Notice a file that is gone or damaged, or that is no thermogram."""
    if image.is_removed:
        message = f"the file is gone. Import the folder again to forget it. {MOVED}"
        yield QualityWarning(Kind.MISSING, message, serious=True)
    elif image.scan.unreadable:
        yield QualityWarning(Kind.UNREADABLE, " ".join(image.scan.unreadable.split()), serious=True)
    elif image.scan.implausible:
        yield QualityWarning(Kind.IMPLAUSIBLE, image.scan.implausible, serious=True)


def check_pixels(image: Image, exam: Exam) -> Iterator[QualityWarning]:
    """Pass on what reading the file noticed: repaired pixels, and options that did not apply."""
    for note in image.scan.notes:
        yield QualityWarning(Kind.OPTION if "--" in note else Kind.REPAIRED, note)


def check_focus(image: Image, exam: Exam) -> Iterator[QualityWarning]:
    """Notice blur."""
    if (sharpness := image.scan.sharpness) < SOFT:
        how = "too blurred to use" if sharpness < BLURRED else "somewhat blurred"
        message = f"it is {how} (sharpness {sharpness:.3f})."
        yield QualityWarning(Kind.BLURRED, message, serious=sharpness < BLURRED)


def check_rows(image: Image, exam: Exam) -> Iterator[QualityWarning]:
    """Notice text that was cut off after a row, which reads as a whole but shorter picture."""
    rows, columns = image.scan.shape
    if image.scan.format == "text":
        usual = max(other.scan.rows for other in exam.images if other.scan.columns == columns)
        if rows < usual:
            message = f"it has {rows} rows, and others of its width {usual}. It looks cut off."
            yield QualityWarning(Kind.IMPLAUSIBLE, message, serious=True)
        elif rows < _WIDEST_SENSOR * columns:
            message = f"it has only {rows} rows for {columns} columns. It may be cut off."
            yield QualityWarning(Kind.INCOMPLETE, message)


def check_pose(image: Image, exam: Exam) -> Iterator[QualityWarning]:
    """Notice that the detector sees no torso, another view, or a breast that is not whole."""
    detection, view = image.scan.detection, image.view
    assert detection
    is_incomplete = detection.incomplete > _INCOMPLETE or detection.least_skin(view) < _MIN_SKIN
    # Whoever drew all of its circles has seen the torso and the view.
    unseen = not exam.is_annotated(image)
    if not detection.torso:
        yield QualityWarning(Kind.NO_TORSO, NO_TORSO_MESSAGE, serious=unseen)
    elif detection.contradicts(view):
        # Between 45° and 90° of one side, the same breast is measured either way.
        wrong = detection.probability(view) < RULED_OUT and detection.view.sides != view.sides
        message = f"it is named {view}, but looks like {detection.view}."
        yield QualityWarning(Kind.WRONG_VIEW, message, serious=wrong and unseen)
    elif is_incomplete and not exam.absent:
        decision = image.decision or exam.decision
        overruled = not unseen or bool(decision and not decision.excluded)
        message = LONE_BREAST + " A person has overruled that." * overruled
        yield QualityWarning(Kind.INCOMPLETE, message)
    if detection.torso:
        is_short = image.scan.rows < _WIDEST_SENSOR * image.scan.columns
        located = {
            s: c for s, c in detection.circles(view).items() if s not in exam.regions_of(image)
        }
        yield from _cut_off(image, located, _MIN_ROOM_IF_SHORT if is_short else _MIN_ROOM)


def check_drawn_circles(image: Image, exam: Exam) -> Iterator[QualityWarning]:
    """Notice a drawn circle that the frame cuts off."""
    return _cut_off(image, circles_of(exam.regions_of(image)), _MIN_ROOM)


def _cut_off(image: Image, circles: Circles, room_below: float) -> Iterator[QualityWarning]:
    for side, circle in circles.items():
        around = min(circle.x, circle.y, image.scan.columns - circle.x) / _MIN_ROOM
        if min(around, (image.scan.rows - circle.y) / room_below) < circle.radius:
            yield QualityWarning(Kind.INCOMPLETE, f"the frame cuts off the {side} breast.", True)


def check_absence(image: Image, exam: Exam) -> Iterator[QualityWarning]:
    """Notice that a breast in this view is declared absent."""
    for side in exam.absent.keys() & set(image.view.sides):
        yield QualityWarning(Kind.ABSENT, f"her {side} breast is declared absent.")


#: They run in this order, until one sets the image aside. `check_pose` comes last.
CHECKS = (check_file, check_pixels, check_focus, check_rows, check_absence, check_drawn_circles)
