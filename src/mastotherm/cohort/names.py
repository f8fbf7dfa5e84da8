"""What a file's path says: whose image it is, from which visit, in which view."""

import datetime
import re
import unicodedata
from dataclasses import dataclass
from pathlib import PurePosixPath

from mastotherm.cohort.diagnoses import LABELS
from mastotherm.errors import ReadError
from mastotherm.thermogram import View

DMR_VIEWS = dict(
    enumerate((View.FRONTAL, View.RIGHT45, View.RIGHT90, View.LEFT45, View.LEFT90), start=1)
)
_DMR_NAME = re.compile(
    r"(?P<patient>[^.]+)\.(?P<visit>\d+)\.(?P<view>\d+)\.[SD]\.(?P<date>\d{4}-\d\d-\d\d)\.\d+",
    re.IGNORECASE,
)
_SIDE_VIEW = re.compile(r"(left|right)[ _-]?(45|90)(?!\d)", re.IGNORECASE)


@dataclass(frozen=True, kw_only=True)
class Identity:
    patient: str
    visit: str = "1"
    view: View = View.FRONTAL
    date: datetime.date | None = None


def identify(name: str) -> Identity:
    """Read a path below an image folder.

    >>> identify("T0012.2.4.S.2013-01-25.00.txt").view
    <View.LEFT45: 'left45'>
    >>> identify("sick/Ana/frame3.csv").patient
    'Ana'
    """
    path = PurePosixPath(unicodedata.normalize("NFC", name))
    if match := _DMR_NAME.match(path.name):
        return _from_dmr_name(match)
    side_view = _SIDE_VIEW.search(str(path))
    view = View("".join(side_view.groups()).lower()) if side_view else View.FRONTAL
    folders = [part for part in path.parent.parts if not _names_a_group(part)]
    patient, *visit = folders or [_SIDE_VIEW.sub("", path.stem).strip(" _-") or path.stem]
    return Identity(patient=patient, visit="/".join(visit) or "1", view=view)


def _names_a_group(folder: str) -> bool:
    diagnosis = folder.isalpha() and folder.lower() in LABELS
    return diagnosis or folder.lower() == View.FRONTAL or bool(_SIDE_VIEW.fullmatch(folder))


def _from_dmr_name(match: re.Match[str]) -> Identity:
    if int(match["view"]) not in DMR_VIEWS:
        raise ReadError(f"its name gives view {match['view']}, but DMR-IR views run from 1 to 5.")
    try:
        date = datetime.date.fromisoformat(match["date"])
    except ValueError:
        raise ReadError(f"its name gives {match['date']}, which is no date.") from None
    view = DMR_VIEWS[int(match["view"])]
    return Identity(patient=match["patient"], visit=str(int(match["visit"])), view=view, date=date)


def natural_order(name: str) -> list[str]:
    """A sort key that puts ``visit 2`` before ``visit 10``."""
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", name)]


def names_an_image(file_name: str) -> bool:
    """Whether a file of this name must be an image, and cannot be stray notes."""
    return bool(_DMR_NAME.match(file_name))
