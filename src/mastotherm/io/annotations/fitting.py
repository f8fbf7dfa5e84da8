"""From the marks on one image to a circle for each of its breasts."""

from collections.abc import Sequence
from dataclasses import replace
from enum import StrEnum

from mastotherm.core.errors import ReadError
from mastotherm.core.types import LEAST_RADIUS, Circle, Circles, Side, View
from mastotherm.io.annotations.annotation import CORNER, Annotation

_ASPECT_WITHIN = 0.01
_ONE_BREAST = 0.5  # Dice of two circles


class Remark(StrEnum):
    """What the user is told of the images whose sides were not simply as labelled."""

    UNLABELLED = "Sides were settled by position in %s whose labels name none"
    OVERRULED = (
        "Sides were settled by position, against the labels, in %s "
        "(her right breast is on the picture's left)"
    )
    CROWDED = "Passed over %s with more than one outline for a breast"
    CENTRAL = "Passed over %s whose one outline is in the middle, so it may be both breasts'"


def fit(
    marks: Sequence[Annotation], view: View, rows: int, columns: int
) -> tuple[Circles, Remark | None]:
    """Our own files' sides are taken at their word. Other tools' yield to the position."""
    marks = [replace(mark, circle=_scaled(mark, rows, columns)) for mark in marks]
    if all(mark.side and not mark.foreign for mark in marks):
        return _as_labelled(marks), None
    marks = list({mark.circle: mark for mark in marks}.values())
    labelled = [mark for mark in marks if mark.side]
    if {mark.side for mark in labelled} == set(Side):
        marks = labelled  # the rest are something else
    if len(marks) == 1:
        (mark,) = marks
        if not (side := _side_of_lone(mark, view, columns)):
            return {}, Remark.CENTRAL
        placed = {side: mark}
    elif len(marks) == 2 and marks[0].circle.dice(marks[1].circle) < _ONE_BREAST:
        # Turning to either side does not change the order of the breasts in the picture.
        in_order = sorted(marks, key=lambda mark: mark.circle.x)
        placed = dict(zip((Side.RIGHT, Side.LEFT), in_order, strict=True))
    else:
        return {}, Remark.CROWDED
    circles = {side: mark.circle for side, mark in placed.items() if side in view.sides}
    if any(mark.side not in (side, None) for side, mark in placed.items()):
        return circles, Remark.OVERRULED
    return circles, None if all(mark.side for mark in marks) else Remark.UNLABELLED


def _scaled(mark: Annotation, rows: int, columns: int) -> Circle:
    if mark.shape is None or mark.shape == (rows, columns):
        return mark.circle
    down, across = rows / mark.shape[0], columns / mark.shape[1]
    if abs(down / across - 1) > _ASPECT_WITHIN:
        raise ReadError(
            f"it is {columns} × {rows} pixels, but its circles were drawn on a picture of "
            f"{mark.shape[1]} × {mark.shape[0]}, which has another shape.\n"
            "Draw on one that is not cropped, turned or framed, such as a labelme export's."
        )
    x, y, radius = mark.circle.x, mark.circle.y, mark.circle.radius
    return Circle((x + CORNER) * across - CORNER, (y + CORNER) * down - CORNER, radius * across)


def _as_labelled(marks: Sequence[Annotation]) -> Circles:
    circles: dict[Side, Circle] = {}
    for mark in marks:
        if mark.side and circles.setdefault(mark.side, mark.circle) != mark.circle:
            raise ReadError(f"{mark.where} gives it a second {mark.side} circle.")
    return circles


def _side_of_lone(mark: Annotation, view: View, columns: int) -> Side | None:
    if view is not View.FRONTAL:
        return view.sides[0]
    from_middle = mark.circle.x - (columns - 1) / 2
    if abs(from_middle) < mark.circle.radius / 2:
        return mark.side
    return Side.LEFT if from_middle > 0 else Side.RIGHT


def check_circles(circles: Circles, view: View, rows: int, columns: int) -> None:
    """Refuse circles that cannot have been drawn on this image as the file format means them."""
    for side, circle in circles.items():
        if side not in view.sides:
            raise ReadError(f"a {view} view has no circle for the {side} breast.")
        inside = 0 <= circle.x <= columns and 0 <= circle.y <= rows
        if not inside or not LEAST_RADIUS <= circle.radius <= max(rows, columns):
            raise ReadError(
                f"the {side} circle (x {circle.x:g}, y {circle.y:g}, radius {circle.radius:g}) "
                f"does not suit an image of {rows} rows and {columns} columns.\n"
                f"Give it in that image's pixels, with a radius of {LEAST_RADIUS} or more."
            )
    if len(circles) == 2 and circles[Side.LEFT].x < circles[Side.RIGHT].x:
        raise ReadError(
            "left and right look swapped.\n"
            "Sides are the patient's: her right breast is on the left of a frontal image."
        )
