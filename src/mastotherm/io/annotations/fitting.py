"""From the annotations on one image to a circle for each of its breasts."""

from collections.abc import Sequence
from dataclasses import replace
from enum import StrEnum

from mastotherm.core.errors import ReadError
from mastotherm.core.types import MIN_RADIUS, Circle, Circles, Side, View
from mastotherm.io.annotations.annotation import CORNER, Annotation

_ASPECT_WITHIN = 0.01
_ONE_BREAST = 0.5  # Dice of two circles
_FINDING_UNDER = 0.6  # of the largest outline's radius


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
    annotations: Sequence[Annotation], view: View, rows: int, columns: int
) -> tuple[Circles, Remark | None]:
    """Return a circle for each breast. Our files' sides are trusted; others' yield to position."""
    annotations = [replace(each, circle=_scaled(each, rows, columns)) for each in annotations]
    if all(each.side and not each.foreign for each in annotations):
        return _as_labelled(annotations), None
    annotations = list({each.circle: each for each in annotations}.values())
    annotations = [each for each in annotations if not _is_finding(each, annotations)]
    labelled = [each for each in annotations if each.side]
    if {each.side for each in labelled} == set(Side):
        annotations = labelled  # the rest are something else
    if len(annotations) == 1:
        (annotation,) = annotations
        if not (side := _side_of_lone(annotation, view, columns)):
            return {}, Remark.CENTRAL
        placed = {side: annotation}
    elif len(annotations) == 2 and annotations[0].circle.dice(annotations[1].circle) < _ONE_BREAST:
        # Turning to either side does not change the order of the breasts in the picture.
        in_order = sorted(annotations, key=lambda each: each.circle.x)
        placed = dict(zip((Side.RIGHT, Side.LEFT), in_order, strict=True))
    else:
        return {}, Remark.CROWDED
    circles = {side: each.circle for side, each in placed.items() if side in view.sides}
    if any(each.side not in (side, None) for side, each in placed.items()):
        return circles, Remark.OVERRULED
    return circles, None if all(each.side for each in annotations) else Remark.UNLABELLED


def _is_finding(annotation: Annotation, annotations: Sequence[Annotation]) -> bool:
    """An outline that mentions a lesion is that lesion if it is small beside another one."""
    largest = max(each.circle.radius for each in annotations)
    return annotation.has_finding and annotation.circle.radius < _FINDING_UNDER * largest


def _scaled(annotation: Annotation, rows: int, columns: int) -> Circle:
    shape, circle = annotation.shape, annotation.circle
    if shape is None or shape == (rows, columns):
        return circle
    down, across = rows / shape[0], columns / shape[1]
    if abs(down / across - 1) > _ASPECT_WITHIN:
        raise ReadError(
            f"it is {columns} × {rows} pixels, but its circles were drawn on a picture of "
            f"{shape[1]} × {shape[0]}, which has another shape.\n"
            "Draw on one that is not cropped, turned or framed, such as a labelme export's."
        )
    x, y, radius = circle.x, circle.y, circle.radius
    return Circle((x + CORNER) * across - CORNER, (y + CORNER) * down - CORNER, radius * across)


def _as_labelled(annotations: Sequence[Annotation]) -> Circles:
    circles: dict[Side, Circle] = {}
    for each in annotations:
        if each.side and circles.setdefault(each.side, each.circle) != each.circle:
            raise ReadError(f"{each.where} gives it a second {each.side} circle.\nRemove one.")
    return circles


def _side_of_lone(annotation: Annotation, view: View, columns: int) -> Side | None:
    if view is not View.FRONTAL:
        return view.sides[0]
    from_middle = annotation.circle.x - (columns - 1) / 2
    if abs(from_middle) < annotation.circle.radius / 2:
        return annotation.side
    return Side.LEFT if from_middle > 0 else Side.RIGHT


def check_circles(circles: Circles, view: View, rows: int, columns: int) -> None:
    """Refuse circles that cannot have been drawn on this image as the file format means them."""
    for side, circle in circles.items():
        if side not in view.sides:
            raise ReadError(f"a {view} view has no circle for the {side} breast.")
        inside = 0 <= circle.x <= columns and 0 <= circle.y <= rows
        if not inside or not MIN_RADIUS <= circle.radius <= max(rows, columns):
            raise ReadError(
                f"the {side} circle (x {circle.x:g}, y {circle.y:g}, radius {circle.radius:g}) "
                f"does not suit an image of {rows} rows and {columns} columns.\n"
                f"Give it in that image's pixels, with a radius of {MIN_RADIUS} or more."
            )
    if len(circles) == 2 and circles[Side.LEFT].x < circles[Side.RIGHT].x:
        raise ReadError(
            "left and right look swapped.\nSwap the two labels. "
            "Sides are the patient's: her right breast is on the left of a frontal image."
        )
