"""Patterns, by which a user says how paths are named."""

import re
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from mastotherm.io.cohort.words import tokens

FIELDS = ("patient", "visit", "view", "date", "diagnosis", "protocol", "frame", "seconds")

#: Part of a path: the position of a folder or of the file's name, and some of its text.
Piece = tuple[int, str]


def compile_pattern(pattern: str) -> re.Pattern[str]:
    """Compile a path pattern. Raise ValueError unless it has a patient, and only known fields.

    >>> compile_pattern("{patient}_{patient}_*").search("a/PAT_01_2.csv")["patient"]
    'PAT_01'
    """
    if "(?P<" not in pattern:
        text, patient = re.escape(pattern.replace("\\", "/")), re.escape("{patient}")
        before, *parts = text.split(patient)
        if parts:  # the ID runs from the first of these to the last
            text = f"{before}(?P<patient>{'[^/]+?'.join(['', *parts[:-1], ''])}){parts[-1]}"
        text = re.sub(r"\\\{(\w+)\\\}", r"(?P<\1>[^/]+?)", text)
        text = text.replace(r"\*\*", ".*").replace(r"\*", "[^/]*")
        pattern = (f"^{text[1:]}" if text.startswith("/") else f"(?:^|/){text}") + r"(?:\.\w+)?$"
    try:
        compiled = re.compile(pattern)
    except re.error as error:
        raise ValueError(f"the pattern cannot be read: {error.msg}.") from None
    if "patient" not in compiled.groupindex or compiled.groupindex.keys() - set(FIELDS):
        raise ValueError(f"a pattern needs {{patient}}, and may have {', '.join(FIELDS[1:])}.")
    return compiled


def patient_in(match: re.Match[str]) -> str:
    """Return the ID that a pattern found. One that spans folders has dashes in their place."""
    return (match["patient"] or "").strip().replace("/", "-")


def patterns_for(name: str, pieces: Sequence[Piece]) -> Iterator[str]:
    """Yield patterns that take these pieces of one path as the patient, the plainest first."""
    path = PurePosixPath(name)
    parts, texts = [*path.parent.parts, path.stem], dict(pieces)
    first, last = min(texts), max(texts)
    before, _, after = parts[last].partition(texts[last])
    words = tokens(texts[last])
    spelt = re.sub(r"[^ _.,()\[\]-]+", "{patient}", texts[last])
    lead = f"*{before[-1]}" if before else ""
    above = ["{patient}" if n in texts else "*" for n in range(first, last)]
    below = ["*"] * (len(parts) - 1 - last)
    for own in ("{patient}", lead + spelt + (f"{after[0]}*" if after else "")):
        yield "/".join([*above, own, *below])
        yield "/".join(["", *["*"] * first, *above, own, *["**"] * bool(below)])
    # Where the separators vary, or only some names have an ending.
    word, start = "[^ _./-]+", "[^/]+/" * len(above)
    skipped, rest = f"(?:{word}[ _.-]+)" * len(tokens(before)), "[^/]*" + "/[^/]+" * len(below)
    for own in ("[ _.-]+".join([word] * len(words)), r"[^/\d]*\d+", r"[^\W\d_]+"):
        yield f"(?:^|/){skipped * (not above)}(?P<patient>{start}{own}){rest}$"
