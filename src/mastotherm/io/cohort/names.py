"""What a file's path says besides the patient: the visit, the view, the date and the diagnosis."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import PurePosixPath

from mastotherm.core.errors import ReadError
from mastotherm.core.exams import Identity
from mastotherm.core.options import ImagingProtocol, TableOptions
from mastotherm.core.types import View
from mastotherm.io.cohort.dates import parse_dates
from mastotherm.io.cohort.diagnoses import folder_label, label_of
from mastotherm.io.cohort.words import DATE, FRAME, PROTOCOL, VIEW
from mastotherm.io.tables import number

DMR_VIEWS = {1: View.FRONTAL, 2: View.RIGHT45, 3: View.RIGHT90, 4: View.LEFT45, 5: View.LEFT90}

_LAST = re.compile(r"(\d{1,9})\D*$")
_SECONDS = re.compile(r"(?<![^ _-])(\d{1,4}(?:\.\d+)?) ?s(?:ec)?$", re.IGNORECASE)
_KNOWN_NAMES = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"(?P<patient>[^.]+)\.(?P<visit>\d+)\.(?P<view>\d+)\.(?P<protocol>[SD])\."
        r"(?P<date>\d{4}-\d\d-\d\d)\.(?P<frame>\d+)",
        r"(?P<patient>PAC_\d+)_(?P<protocol>D)N(?P<frame>\d+)",
        r"(?P<patient>IIR\d+)_(?P<view>anterior|oblleft|oblright)",
    )
]


def identity_of(
    path: PurePosixPath, fields: Mapping[str, str | None], source: str, options: TableOptions
) -> Identity:
    """Complete the fields that were found in a path with whatever else it says."""
    visit, date, word = fields.get("visit"), fields.get("date"), fields.get("diagnosis")
    if not date and (dated := DATE.search(f"{visit} {path.stem} {path.parent}")):
        date = re.sub("[_.]", "-", dated[0])
    labels = {folder_label(folder, options) for folder in path.parent.parts} - {None}
    if word and (labels := {label_of(word, options)}) == {None}:
        raise ReadError(f"{word!r} is no known diagnosis.\nGive it to --sick or --healthy.")
    in_path = list(VIEW.finditer(str(path)))
    view = fields.get("view") or (in_path[-1][0] if in_path else None)
    named = [match[0] for match in PROTOCOL.finditer(str(path))][-1:]
    timing = {"protocol": "".join(named), **{n: v for n, v in fields.items() if v}}
    is_dynamic = _protocol_of(timing["protocol"]) is ImagingProtocol.DYNAMIC
    if is_dynamic and "frame" not in timing and (time := _SECONDS.search(path.stem)):
        timing.setdefault("seconds", time[1])
    counted = FRAME.search(path.stem) or (is_dynamic and _LAST.search(path.stem))
    identity = Identity(
        patient=(fields["patient"] or path.stem).strip(),
        visit=visit or date or "1",
        view=view_named(view) if view else View.FRONTAL,
        view_given=bool(view),
        date=parse_dates([date], options.dates)[date] if date else None,
        label=labels.pop() if len(labels) == 1 else None,
        source=source,
    )
    return timed(identity, {"frame": counted[0] if counted else "", **timing})


def timed(identity: Identity, fields: Mapping[str, str]) -> Identity:
    """Add the ``protocol``, the ``frame`` and the ``seconds``, where these fields have them."""
    protocol, frame, seconds = (fields.get(name, "") for name in ("protocol", "frame", "seconds"))
    if protocol:
        identity = replace(identity, protocol=_protocol_of(protocol))
    if counted := _LAST.search(frame.removesuffix(".0")):
        identity = replace(identity, number=int(counted[1]))
    if seconds:
        if (value := number(seconds.removesuffix("s").strip())) is None or not 0 <= value < 1e5:
            raise ReadError(f"{seconds!r} is not a time in seconds.\nWrite a number, as in 45.")
        identity = replace(identity, seconds=value)
    return identity


def _protocol_of(word: str) -> ImagingProtocol | None:
    match = PROTOCOL.fullmatch({"s": "static", "d": "dynamic"}.get(word.lower(), word))
    return ImagingProtocol(match.lastgroup or "") if match else None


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
    if match := VIEW.fullmatch(text):
        return View(match.lastgroup or "")
    raise ReadError(f"{text!r} is no view. Write {', '.join(View)}, or 1 to 5.")


def natural_order(name: str) -> list[str]:
    """Return a sort key that puts ``visit 2`` before ``visit 10``."""
    parts = re.split(r"(\d+)", name)
    return [*(part.zfill(20) if part.isdecimal() else part for part in parts), name]
