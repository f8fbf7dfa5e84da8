"""Pointing a study at its images again, after they have moved."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path, PureWindowsPath

from mastotherm.core.errors import ReadError, StorageError, count, name_some
from mastotherm.core.exams import Image, Root, Scan, by_file
from mastotherm.io.files import check_names
from mastotherm.pipeline.scanning import scan_files
from mastotherm.study.loading import scan_cache
from mastotherm.study.store.store import Store

_OR_IMPORT = "If images were removed or edited as well, `mastotherm import` the new folder instead."


def relink(store: Store, old: str, new: Path, jobs: int | None) -> int:
    """Move all folders at or below ``old``, or none. Return how many images they hold."""
    check_names([new.resolve()])
    moves = _moves(store, old, new.resolve())
    files = by_file(replace(i, root=moves[i.root]) for i in store.images() if i.root in moves)
    _refuse(new, "lacks", [path for path, _ in files if not path.is_file()])
    with scan_cache(store.folder) as cache:
        scans = scan_files(files, cache, jobs)
    _refuse(new, "has other contents in", [f[0] for f in files if _differ(files[f], scans[f])])
    store.update({_note(old, new.resolve()): "done"})
    with store.changing_images():
        for root, moved in moves.items():
            store.move_root(root, moved)
        for image in store.imported_images(own[0].id for own in files.values()):
            store.put_file(image.root, image.file, image.identity, scans[image.source])
    return sum(map(len, files.values()))


def _moves(store: Store, old: str, new: Path) -> Mapping[Root, Root]:
    roots = store.roots().values()
    moves = {
        root: replace(root, path=new.joinpath(*below))
        for root in roots
        if (below := _below(old, root, store)) is not None
    }
    if not moves and store.get(_note(old, new)):  # so that the same command can be run again
        moves = {root: root for root in roots if root.path.is_relative_to(new)}
    if not moves:
        raise StorageError(
            f"no folder of the study is at or below {old}.\n"
            f"It has {name_some(map(store.stored_path, roots))}. Give one of these as OLD."
        )
    for taken in {root.path for root in moves.values()} & {r.path for r in roots if r not in moves}:
        raise StorageError(f"{taken} is a folder of the study already. Import it again instead.")
    return moves


def _note(old: str, new: Path) -> str:
    """Return the key under which the cache remembers that the study once had ``old``."""
    return f"relinked {PureWindowsPath(old).as_posix()!a} to {new.as_posix()!a}"


def _below(old: str, root: Root, store: Store) -> tuple[str, ...] | None:
    """Either path may be from another system. Read as Windows reads them, both kinds parse."""
    for path in (PureWindowsPath(store.stored_path(root)), PureWindowsPath(root.path)):
        for parent in (PureWindowsPath(old), PureWindowsPath(Path(old).resolve())):
            if parent.parts and path.is_relative_to(parent):
                return path.parts[len(parent.parts) :]
    return None


def _differ(images: Sequence[Image], frames: Sequence[Scan]) -> bool:
    return [image.scan.digest for image in images] != [frame.digest for frame in frames]


def _refuse(new: Path, problem: str, paths: Sequence[Path]) -> None:
    if paths:
        raise ReadError(
            f"{new} {problem} {count(len(paths), 'file')} of the study "
            f"({name_some(paths, most=2)}), so nothing was changed.\n{_OR_IMPORT}"
        )
