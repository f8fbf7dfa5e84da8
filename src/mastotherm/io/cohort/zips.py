"""A cohort in a ZIP file. A path may lead into one, as ``cohort.zip/diagnoses.csv`` does."""

import atexit
import shutil
import stat
import tempfile
import unicodedata
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import NamedTuple

from mastotherm.core.errors import MastothermError, ReadError, concerning, decoding, name_some
from mastotherm.io import files
from mastotherm.io.cohort.folder import is_visible
from mastotherm.io.images.common import LARGEST_FILE
from mastotherm.io.outputs import KEPT, discard, marks_in, write_outputs
from mastotherm.io.tables import Source, TableLike, source_if_any

UNPACKED = "unpacked"
MOST_FILES = 200_000
LARGEST_COHORT = 100 * 2**30  # bytes
# Thermograms shrink less than twentyfold. A ZIP built to fill a disk shrinks a thousandfold.
_MOST_SHRINKING, _HARMLESS = 200, 256 * 2**20

_ARCHIVES = (".zip", ".7z", ".rar", ".tar", ".tgz", ".gz")
_ENCRYPTED, _UTF8 = 0x1, 0x800  # among a member's flags
_KIND = "zip"
_BY_HAND = "Unpack it yourself, and give the folder."


class Inputs(NamedTuple):
    """The paths that may lead into a ZIP file."""

    images: Path
    labels: Source | None
    circles: Source | None


@contextmanager
def unzipped(
    images: files.PathLike,
    labels: TableLike | None = None,
    circles: TableLike | None = None,
    *,
    study: Path | None = None,
) -> Iterator[Inputs]:
    """Yield the same paths, but lead those into a ZIP file to its unpacked copy.

    A ``study`` keeps the copy unless an error occurs; hold its lock. Any other copy is temporary.
    """
    copies: dict[Path, Path] = {}
    listed = source_if_any(labels, "diagnoses")
    drawn = source_if_any(circles, "circles")

    def follow(path: Path, *, itself: bool = False) -> Path:
        if not (file := _zip_among([path] * itself + [*path.parents])):
            return path
        if file.resolve() not in copies:
            home = study / UNPACKED if study else Path(stack.enter_context(_temporary()))
            allowed = drawn.name if drawn else None
            copies[file.resolve()] = stack.enter_context(_unpacked(file, home, allowed))
        return _within(copies[file.resolve()], file, path)

    with ExitStack() as stack:
        # A CVAT download is a ZIP file with its own reader, so only the images may be one itself.
        yield Inputs(
            follow(Path(images), itself=True),
            follow(listed) if isinstance(listed, Path) else listed,
            follow(drawn) if isinstance(drawn, Path) else drawn,
        )


def unzipped_until_exit(images: files.PathLike, circles: TableLike | None) -> Inputs:
    """Do as `unzipped` does, for a caller whose result goes on reading the files."""
    atexit.register((stack := ExitStack()).close)
    return stack.enter_context(unzipped(images, circles=circles))


def _temporary() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="mastotherm-")


def _zip_among(paths: Iterable[Path]) -> Path | None:
    return next((p for p in paths if p.suffix.lower() in _ARCHIVES and p.is_file()), None)


def _within(copy: Path, file: Path, path: Path) -> Path:
    """Return where a path into the ZIP file leads. It may leave out a single top folder."""
    entries, inner = [p for p in copy.iterdir() if is_visible(p.name)], path.relative_to(file)
    top = entries[0] if len(entries) == 1 and entries[0].is_dir() else copy
    for found in filter(Path.exists, (top / inner, copy / inner)):
        return found
    names = sorted(each.name for each in top.iterdir() if is_visible(each.name))
    raise ReadError(f"{file}: it holds no {inner.as_posix()}, only {name_some(names)}.")


@contextmanager
def _unpacked(file: Path, home: Path, allowed: str | None) -> Iterator[Path]:
    """Put a ZIP file's content in place of its earlier version's, which an error brings back."""
    files.check_names([file.name])
    copy = home / (file.stem.strip(". ") or _KIND)
    new, old = (home / f".{copy.name}.{state}" for state in ("new", "old"))
    if old.exists():  # a killed import's; only renaming is quick enough to count as one step
        _bring_back(old, copy, new)
    shutil.rmtree(new, ignore_errors=True)
    with ExitStack() as undo:
        undo.callback(_remove_if_empty, home)
        undo.callback(shutil.rmtree, new, ignore_errors=True)
        write_outputs(new, _members(file, allowed), kind=_KIND)
        if copy.exists():
            _check_same_cohort(file, copy, new)
            copy.rename(old)
        undo.callback(_bring_back, old, copy, new)
        new.rename(copy)
        try:
            yield copy
        except MastothermError as error:  # the copy that it names is about to go
            message = str(error).replace(str(copy.resolve()), str(file))
            raise type(error)(message.replace(str(copy), str(file))) from None
        undo.pop_all()
    if old.exists():
        discard(old.rename(new), kind=_KIND, kept=home.parent / KEPT)


def _bring_back(old: Path, copy: Path, trash: Path) -> None:
    if copy.exists():
        copy.rename(trash)
    if old.exists():
        old.rename(copy)


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


def _check_same_cohort(file: Path, copy: Path, new: Path) -> None:
    """Two clinics may both send a cohort.zip, and the study may hold the first one's only copy."""
    before, now = marks_in(copy), set(marks_in(new))
    if not before or 2 * sum(mark in now for mark in before) < len(before):
        raise ReadError(
            f"{file}: it lacks most of the files in {copy}, so it may be another cohort.\n"
            "If it is, rename the ZIP file. If it replaces those files, remove that folder first."
        )


def _members(file: Path, allowed: str | None) -> Iterator[tuple[str, bytes]]:
    """Yield each file's name and content. Sizes are checked as stated, and again as they are."""
    with concerning(file):
        if file.suffix.lower() != ".zip":
            raise ReadError(f"of all archives, only ZIP files are read.\n{_BY_HAND}")
        room = min(LARGEST_COHORT, _HARMLESS + _MOST_SHRINKING * file.stat().st_size)
        with decoding("ZIP file"):
            archive = zipfile.ZipFile(file)
        with archive:
            members = _checked(archive.infolist(), allowed)
            _check_size([member.file_size for member in members.values()], room)
            for name, member in members.items():
                with decoding("ZIP file"), archive.open(member) as stream:
                    content = stream.read(min(room, LARGEST_FILE) + 1)
                _check_size([len(content)], room)
                room -= len(content)
                yield name, content


def _check_size(sizes: Sequence[int], room: int) -> None:
    if max(sizes) > LARGEST_FILE:
        raise ReadError(f"a file in it is past the limit of {LARGEST_FILE >> 20} MB.\n{_BY_HAND}")
    if sum(sizes) > room:
        raise ReadError(f"unpacked, it is past its limit of {room >> 20:,} MB.\n{_BY_HAND}")


def _checked(members: Sequence[zipfile.ZipInfo], allowed: str | None) -> dict[str, zipfile.ZipInfo]:
    """Return the files to unpack, by name. Hidden ones, such as macOS adds, are left out."""
    if len(members) > MOST_FILES:
        raise ReadError(f"it is past the limit of {MOST_FILES:,} files.\n{_BY_HAND}")
    found, seen = {}, set()
    for member in members:
        path = PurePosixPath(name := _name(member))
        if PureWindowsPath(name).anchor or ".." in path.parts:
            raise ReadError(f"{name} would lie outside its folder.\nPack the folder again.")
        if name.endswith("/") or any(p.startswith((".", "__MACOSX")) for p in path.parts):
            continue
        if stat.S_ISLNK(member.external_attr >> 16):
            raise ReadError(f"{name} is a link.\nPack the file itself.")
        if member.flag_bits & _ENCRYPTED:
            raise ReadError(f"it is encrypted with a password.\n{_BY_HAND}")
        # With other kinds of compression, zipfile takes memory without limit.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise ReadError(f"it is compressed in another way than Deflate.\n{_BY_HAND}")
        if path.suffix.lower() in _ARCHIVES and path.name != allowed:
            raise ReadError(f"{name} is an archive within it.\nUnpack both, and give the folder.")
        if not path.parts or str(path).casefold() in seen:  # one would overwrite the other
            raise ReadError(f"it holds {name!r} twice.\nRename one, and pack the folder again.")
        seen.add(str(path).casefold())
        found[str(path)] = member
    if not found:
        raise ReadError("it holds no images.")
    return found


def _name(member: zipfile.ZipInfo) -> str:
    """Without the flag, macOS and Linux still write UTF-8, and Windows writes its DOS code page."""
    name = member.filename
    if not member.flag_bits & _UTF8 and name == member.orig_filename:
        try:
            name = name.encode("cp437").decode()
        except UnicodeDecodeError:
            name = name.encode("cp437").decode("cp850")
    return unicodedata.normalize("NFC", name.replace("\\", "/"))
