"""What a file's path says: whose image it is, from which visit, in which view."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Mapping
from itertools import takewhile
from pathlib import PurePosixPath

from mastotherm.core.errors import ReadError, name_some
from mastotherm.core.exams import BY_FILE, BY_FOLDER, Identity
from mastotherm.core.options import ImagingProtocol, TableOptions
from mastotherm.core.types import View
from mastotherm.io.cohort.dates import parse_dates
from mastotherm.io.cohort.diagnoses import folder_label, label_of
from mastotherm.io.cohort.lookup import loose_id

DMR_VIEWS = {1: View.FRONTAL, 2: View.RIGHT45, 3: View.RIGHT90, 4: View.LEFT45, 5: View.LEFT90}

_FIELDS = ("patient", "visit", "view", "date", "diagnosis")
_VIEW_WORDS = {
    View.FRONTAL: "frontal|front|anterior",
    View.LEFT45: "left[ _-]?45|obl(?:ique)?[ _-]?left|left[ _-]?oblique",
    View.RIGHT45: "right[ _-]?45|obl(?:ique)?[ _-]?right|right[ _-]?oblique",
    View.LEFT90: "left[ _-]?90|left[ _-]?lateral",
    View.RIGHT90: "right[ _-]?90|right[ _-]?lateral",
}
_ANY_VIEW = "|".join(f"(?P<{view}>{words})" for view, words in _VIEW_WORDS.items())
_VIEW = re.compile(f"(?<![a-z])(?:{_ANY_VIEW})(?![a-z])", re.IGNORECASE)
_KNOWN_NAMES = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"(?P<patient>[^.]+)\.(?P<visit>\d+)\.(?P<view>\d+)\.(?P<protocol>[SD])\."
        r"(?P<date>\d{4}-\d\d-\d\d)\.\d+",
        r"(?P<patient>PAC_\d+)_(?P<protocol>D)N\d+",
        r"(?P<patient>IIR\d+)_(?P<view>anterior|oblleft|oblright)",
    )
]
_FRAME = re.compile(r"[ _-]frame[ _-]?\d+$", re.IGNORECASE)
_DATE = re.compile(r"(?<!\d)(19|20)\d\d-[01]\d-[0-3]\d(?!\d)")
_NUMBERED = re.compile(r"(.+?)[ _.-]+\(?(\d+|[a-zA-Z])\)?")
_VISIT = re.compile(
    r"visit|exam|session|baseline|follow|static|dynamic|v\d|(19|20)\d\d", re.IGNORECASE
)


class Layout:
    """Reads paths below an image folder.

    ``pattern`` has fields such as ``{patient}`` and wildcards, or is a regular expression with
    named groups. ``patients`` are the table's, which show which part of a path is the ID.

    >>> Layout().read("T0012.2.4.S.2013-01-25.00.txt").view
    <View.LEFT45: 'left45'>
    >>> Layout("{visit}/{patient}-*").read("May/Ana-3.csv").patient
    'Ana'
    """

    def __init__(
        self,
        pattern: str | None = None,
        options: TableOptions | None = None,
        patients: Collection[str] = (),
    ) -> None:
        self._pattern = compile_pattern(pattern) if pattern else None
        self._options = options or TableOptions()
        self._patients = set(map(loose_id, patients))

    def read(self, name: str) -> Identity | None:
        """Return the identity that a path gives, or None if it does not fit the pattern."""
        path = PurePosixPath(unicodedata.normalize("NFC", name))
        if self._pattern:
            match = self._pattern.search(str(path))
            return self._identity(path, match.groupdict(), "the pattern") if match else None
        if match := known_name(path.name):
            return self._identity(path, match.groupdict(), "DMR-IR or Cali names")
        folders = [part for part in path.parent.parts if not self._names_a_group(part)]
        for depth, folder in enumerate(folders):
            if loose_id(folder) in self._patients:
                return self._in_folder(path, folders[depth:])
        # What lies above a diagnosis, such as "train", holds many patients.
        below = takewhile(
            lambda part: folder_label(part, self._options) is None, path.parent.parts[::-1]
        )
        folders = [part for part in below if not self._names_a_group(part)][::-1]
        stem = _FRAME.sub("", _DATE.sub("", path.stem).strip(" _-.") or path.stem)
        stem = _VIEW.split(stem)[0].strip(" _-.") or _VIEW.sub("", stem).strip(" _-.") or stem
        gaps = [gap.start() for gap in re.finditer("[ _.-]", stem)]
        starts = [stem, *(stem[:gap] for gap in reversed(gaps))]
        listed = next((start for start in starts if loose_id(start) in self._patients), None)
        # In a folder, a bare number is a frame's, even if some patient has that number too.
        if folders and (listed is None or listed.isdecimal()):
            return self._in_folder(path, folders)
        source = "file names and the table" if listed else BY_FILE
        return self._identity(path, {"patient": listed or stem}, source)

    def _names_a_group(self, folder: str) -> bool:
        return folder_label(folder, self._options) is not None or bool(_VIEW.fullmatch(folder))

    def _in_folder(self, path: PurePosixPath, folders: list[str]) -> Identity:
        patient, *visit = folders
        return self._identity(path, {"patient": patient, "visit": "/".join(visit)}, BY_FOLDER)

    def _identity(
        self, path: PurePosixPath, fields: Mapping[str, str | None], source: str
    ) -> Identity:
        visit, date, word = fields.get("visit"), fields.get("date"), fields.get("diagnosis")
        if not date and (dated := _DATE.search(f"{visit} {path.stem}")):
            date = dated[0]
        labels = {folder_label(folder, self._options) for folder in path.parent.parts} - {None}
        if word and (labels := {label_of(word, self._options)}) == {None}:
            raise ReadError(f"{word!r} is no known diagnosis.\nGive it to --sick or --healthy.")
        in_path = list(_VIEW.finditer(str(path)))
        view = fields.get("view") or (in_path[-1][0] if in_path else None)
        return Identity(
            patient=(fields["patient"] or path.stem).strip(),
            visit=visit or date or "1",
            view=view_named(view) if view else View.FRONTAL,
            view_given=bool(view),
            protocol=protocol_named(path.name),
            date=parse_dates([date], self._options.dates)[date] if date else None,
            label=labels.pop() if len(labels) == 1 else None,
            source=source,
        )


def known_name(file_name: str) -> re.Match[str] | None:
    """Match a file name against the naming schemes of DMR-IR and Cali."""
    return next(filter(None, (pattern.match(file_name) for pattern in _KNOWN_NAMES)), None)


def protocol_named(file_name: str) -> ImagingProtocol | None:
    """Return the protocol that a DMR-IR name gives."""
    letter = match.groupdict().get("protocol", "") if (match := known_name(file_name)) else ""
    return {"S": ImagingProtocol.STATIC, "D": ImagingProtocol.DYNAMIC}.get(letter.upper())


def view_named(text: str) -> View:
    """Return the view that a word, or a DMR-IR number from 1 to 5, names."""
    if text.isdecimal() and int(text) in DMR_VIEWS:
        return DMR_VIEWS[int(text)]
    if match := _VIEW.fullmatch(text):
        return View(match.lastgroup or "")
    raise ReadError(f"{text!r} is no view. Write {', '.join(View)}, or 1 to 5.")


def compile_pattern(pattern: str) -> re.Pattern[str]:
    """Compile a path pattern. Raise ValueError unless it has a patient, and only known fields."""
    if "(?P<" not in pattern:
        parts = re.sub(r"\\\{(\w+)\\\}", r"(?P<\1>[^/]+?)", re.escape(pattern.replace("\\", "/")))
        pattern = "(?:^|/)" + parts.replace(r"\*", "[^/]*") + r"(?:\.\w+)?$"
    try:
        compiled = re.compile(pattern)
    except re.error as error:
        raise ValueError(f"the pattern cannot be read: {error.msg}.") from None
    if "patient" not in compiled.groupindex or compiled.groupindex.keys() - set(_FIELDS):
        raise ValueError(f"a pattern needs {{patient}}, and may have {', '.join(_FIELDS[1:])}.")
    return compiled


def natural_order(name: str) -> list[str]:
    """Return a sort key that puts ``visit 2`` before ``visit 10``."""
    parts = re.split(r"(\d+)", name)
    return [*(part.zfill(20) if part.isdecimal() else part for part in parts), name]


def check_patients(
    identities: Collection[Identity], listed: Collection[str], options: TableOptions
) -> None:
    """Refuse to guess who is one patient. Those ``listed`` in a table are beyond doubt."""
    # A wrong guess would leak one woman between folds, or merge two.
    guessed = [identity for identity in identities if identity.patient not in listed]
    by_file = dict.fromkeys(each.patient for each in guessed if each.source == BY_FILE)
    # ana_1, ana_2, bea_1, bea_2 or P1_a, P1_b may be frames, but case_1, case_2 are patients.
    series = defaultdict(list)
    for match in filter(None, map(_NUMBERED.fullmatch, by_file)):
        if folder_label(match[1], options) is None:
            series[match[1]].append(match[0])
    repeated = [start for start, names in series.items() if len(names) > 1]
    if len(repeated) > 1 or any(start[-1].isdecimal() for start in repeated):
        raise ReadError(
            f"cannot tell whether {name_some(series[repeated[0]], most=2)} are one patient or "
            'several.\nSay so with --pattern "{patient}_*" for one, or "{patient}" for several.'
        )
    # A single top folder may be a patient with visits, or hold the patients.
    folders = dict.fromkeys(each.visit for each in guessed if each.source == BY_FOLDER)
    visits = [folder for folder in folders if not _VISIT.match(folder)]
    if len(visits) > 1 and len({identity.patient for identity in identities}) == 1:
        raise ReadError(
            f"cannot tell whether the folders {name_some(visits, most=2)} are visits or patients.\n"
            'Say so with --pattern "{patient}/{visit}/*" or --pattern "{patient}/*".'
        )
