"""What a folder holds now, beside what the study knew of it."""

import logging
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from mastotherm.errors import ReadError, count, name_some
from mastotherm.study.records import Content, Image, Root
from mastotherm.study.refreshing import current_contents
from mastotherm.study.store import Store

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class File:
    name: str
    frames: Sequence[Content]
    #: Its images before this import, perhaps at a path from which it has since been moved.
    earlier: Sequence[Image]


def discover(
    store: Store,
    root: Root,
    names: Sequence[str],
    before: Sequence[Image],
    jobs: int | None,
    *,
    strict: bool,
) -> list[File]:
    """The image files among these. Only new and changed ones are read.

    If ``strict``, some must be usable.
    """
    known = defaultdict(list)
    for image in before:
        known[image.path].append(image)
    # A file that came in under another root, above or below this one, stays there.
    elsewhere = {image.path for image in before if image.root.path != root.path}
    own = [name for name in names if root.path / name not in elsewhere]
    earlier = {(path := root.path / name, root.options): known.get(path, []) for name in own}
    contents = current_contents(store, earlier, jobs)
    files = [
        File(name=name, frames=contents[source], earlier=earlier[source])
        for name, source in zip(own, earlier, strict=True)
    ]
    if strays := [file.name for file in files if not file.frames]:
        log.warning("Passed over what is no image: %s", name_some(strays))
    files = _follow_moves([file for file in files if file.frames], known)
    if len(own) == len(names) and (strict or not files):
        _check_usable(root, files)
    return files


def _follow_moves(files: Sequence[File], known: Mapping[Path, Sequence[Image]]) -> list[File]:
    """A new file with the pixels of one that has vanished is that file, moved or renamed."""
    vanished = defaultdict(list)
    for path, images in known.items():
        if not path.exists():
            vanished[images[0].content.digest].append(path)

    def followed(file: File) -> File:
        digest = file.frames[0].digest
        namesakes = [path for path in vanished[digest] if path.name == Path(file.name).name]
        # Among copies, and among files without pixels, only the name tells which is which.
        only_one = vanished[digest] if digest and len(vanished[digest]) == 1 else []
        if file.earlier or not (paths := namesakes or only_one):
            return file
        vanished[digest].remove(path := paths[0])
        return replace(file, earlier=known[path])

    return list(map(followed, files))


def _check_usable(root: Root, files: Sequence[File]) -> None:
    """One bad file does not stop a cohort, but all of them do."""
    if not files:
        raise ReadError(f"{root.path}: it holds no images.")
    if all(frame.unreadable or frame.implausible for file in files for frame in file.frames):
        first, others = files[0].frames[0], len(files) - 1
        raise ReadError(
            f"{root.path / files[0].name}: {first.unreadable or first.implausible}"
            + (f"\nNor can the {count(others, 'other file')} be used." if others else "")
        )
