"""Finding the files that may be images."""

import os
from collections.abc import Iterator
from pathlib import Path

from mastotherm.core.errors import ReadError
from mastotherm.io.cohort.names import known_name
from mastotherm.io.files import check_names

STUDY_FILE = "study.sqlite"
SYNTHETIC_MARKER = "SYNTHETIC.md"

_CLUTTER = {"Thumbs.db", "desktop.ini", SYNTHETIC_MARKER}
_IMAGE_SUFFIXES = {
    *(".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".npy"),
    *(".fff", ".seq", ".csq", ".irb"),
}


def list_files(images: Path) -> tuple[Path, list[str]]:
    """Return the root folder and the names below it. One file counts as a folder of that file."""
    if images.is_file():
        root, names = images.parent, [images.name]
    elif images.is_dir():
        root, names = images, sorted(path.relative_to(images).as_posix() for path in _walk(images))
    else:
        raise ReadError(f"{images}: there is no such folder.")
    check_names([root.resolve(), *names])
    return root, names


def is_named_as_image(path: Path) -> bool:
    """Tell whether a file is named as an image. If so, it is broken if unreadable, not a stray."""
    is_matrix = path.suffix.lower() in (".txt", ".csv", ".xlsx", ".mat") and known_name(path.name)
    return path.suffix.lower() in _IMAGE_SUFFIXES or bool(is_matrix)


def is_synthetic(root: Path) -> bool:
    """Tell whether a folder, or one above it, says that its patients are invented."""
    return any((folder / SYNTHETIC_MARKER).exists() for folder in (root, *root.resolve().parents))


def _walk(root: Path) -> Iterator[Path]:
    seen = set()
    for folder, subfolders, names in os.walk(root, onerror=_fail, followlinks=True):
        here = Path(folder)
        if here.resolve() in seen or (STUDY_FILE in names and here != root):
            subfolders.clear()
            continue
        seen.add(here.resolve())
        subfolders[:] = sorted(filter(is_visible, subfolders))
        yield from filter(Path.is_file, (here / name for name in filter(is_visible, names)))


def is_visible(name: str) -> bool:
    """Tell whether a name is that of the user's own file or folder, and not a system's."""
    return not name.startswith((".", "~$", "__MACOSX")) and name not in _CLUTTER


def _fail(error: OSError) -> None:
    raise error
