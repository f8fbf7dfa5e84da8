"""Finding the patient or the file that a table's cell means."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path, PurePosixPath

from mastotherm.core.errors import ReadError, name_some
from mastotherm.core.text import fold


def loose_id(patient: str) -> str:
    """Return an ID without what typing or spreadsheets change: case, accents, ``007``, ``7.0``."""
    digits = re.fullmatch(r"0*(\d+)([.,]0+)?", patient)
    return digits[1] if digits else " ".join(fold(patient).split())


def match_patients(written: Collection[str], known: Collection[str]) -> dict[str, str]:
    """Map a table's IDs to the images'. They match whole, and loosely only if no other could."""
    rivals: dict[str, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
    for side, patients in enumerate((written, known)):
        for patient in patients:
            rivals[loose_id(patient)][side].append(patient)
    matches = {}
    for in_table, in_images in rivals.values():
        exact = set(in_table) & set(in_images)
        matches.update({patient: patient for patient in exact})
        if len(in_images) == 1 and len({fold(patient) for patient in in_table}) == 1:
            matches.update(dict.fromkeys(in_table, in_images[0]))
        elif set(in_table) - exact and set(in_images) - exact:
            raise ReadError(
                f"cannot tell which of {name_some(in_table)} is which of the images' "
                f"{name_some(in_images)}.\nWrite the IDs in the table as the images have them."
            )
    return matches


def match_numbers(written: Collection[str], known: Collection[str]) -> dict[str, str]:
    """Map ``1`` to ``T0001`` or the reverse, if the numbers allow only one matching."""
    forms, numbered = [], []
    for patients in (written, known):
        parts = {p: m for p in patients if (m := re.fullmatch(r"(\D*)0*(\d+)(\D*)", loose_id(p)))}
        forms.append({(match[1], match[3]) for match in parts.values()})
        numbered.append({match[2]: patient for patient, match in parts.items()})
        if len(forms[-1]) != 1 or len(numbered[-1]) < len(parts):
            return {}
    if {("", "")} not in forms:
        return {}
    return {patient: numbered[1][n] for n, patient in numbered[0].items() if n in numbered[1]}


class PathIndex:
    """Finds files by the end of their paths, with or without the suffix."""

    def __init__(self, paths: Iterable[Path]) -> None:
        # Also by folder, since every patient's may hold the same names.
        self._by_end: dict[tuple[str, ...], list[Path]] = defaultdict(list)
        for path in dict.fromkeys(paths):
            for name in set(map(_composed, (path.name, path.stem))):
                self._by_end[name,].append(path)
                self._by_end[_composed(path.parent.name), name].append(path)

    def find(self, written: str, *roots: Path) -> Path | None:
        """Return the file at that path below one of the roots, or else the only one ending so."""
        relative = PurePosixPath(_composed(written.replace("\\", "/")))
        folders = relative.parent.parts
        endings = [
            path
            for path in self._by_end.get(relative.parts[-2:], [])
            if not folders or tuple(map(_composed, path.parent.parts[-len(folders) :])) == folders
        ]
        for root in roots:
            folder = _composed(str(root / relative.parent))
            if below := [path for path in endings if _composed(str(path.parent)) == folder]:
                endings = below
                break
        if len(endings) > 1:
            raise ReadError(f"{written} could be any of {name_some(endings, most=2)}.")
        return endings[0] if endings else None


class RenderIndex:
    """Finds files by the path of a picture made of them, with another suffix and folder.

    ``roots`` has each file's root folder, and ``pictures`` are all that will be looked up.
    """

    def __init__(self, roots: Mapping[Path, Path], pictures: Iterable[str]) -> None:
        self._roots = roots
        self._uses = Counter(stem for _, stem in {_folders_and_stem(each) for each in pictures})
        self._by_stem: dict[str, list[Path]] = defaultdict(list)
        for path in roots:
            for name in {path.name, path.stem}:
                self._by_stem[fold(name)].append(path)

    def find(self, picture: str, root: Path) -> Path | None:
        """Return the file that a picture shows. If its name is not unique, folders must agree."""
        folders, stem = _folders_and_stem(picture)
        paths = self._by_stem.get(stem, [])
        if len(paths) > 1 or self._uses[stem] > 1:
            shared = {path: self._shared_folders(path, folders) for path in paths}
            most = max([0, *shared.values()])
            paths = [path for path in paths if shared[path] == most]
        paths = [path for path in paths if self._roots[path] == root] or paths
        if len(paths) > 1:
            raise ReadError(
                f"{picture} could show any of {name_some(paths, most=2)}.\n"
                "Keep the pictures in folders like the images', with the images' whole names."
            )
        return paths[0] if paths else None

    def _shared_folders(self, path: Path, folders: tuple[str, ...]) -> int:
        """Count equal folders upwards until either path ends. Return -1 if any differ."""
        own = map(fold, path.parent.relative_to(self._roots[path]).parts[::-1])
        alike = [one == other for one, other in zip(own, folders[::-1], strict=False)]
        return len(alike) if all(alike) else -1


def _folders_and_stem(picture: str) -> tuple[tuple[str, ...], str]:
    path = PurePosixPath(fold(picture.replace("\\", "/")))
    return path.parent.parts, path.stem


def _composed(text: str) -> str:
    """Compose accents, which macOS spells differently in file names from everything else."""
    return unicodedata.normalize("NFC", text)
