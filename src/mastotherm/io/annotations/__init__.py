"""Files of drawn circles, our own and other tools'. A format is recognised by content."""

import codecs
import logging
from collections.abc import Callable
from pathlib import Path

from mastotherm.core.errors import NotAnImageError, ReadError, concerning, name_some
from mastotherm.io.annotations import masks, table, tools
from mastotherm.io.annotations.annotation import Annotation
from mastotherm.io.annotations.labelme_export import write_labelme
from mastotherm.io.cohort.folder import list_files
from mastotherm.io.outputs import KEPT, LEDGER
from mastotherm.io.tables import Source

__all__ = ["Annotation", "read_annotations", "write_labelme"]

log = logging.getLogger(__name__)

Reader = Callable[[Path], list[Annotation]]


def read_annotations(path: Source) -> list[Annotation]:
    """Read the annotations in one file, or in a folder of annotation files or of masks."""
    if isinstance(path, Path) and path.is_dir():
        annotations = _read_folder(path)
    else:
        with concerning(path):
            annotations = _reader(path)(path) if isinstance(path, Path) else table.read(path)
    if not annotations:
        raise ReadError(
            f"{path}: it holds no circles.\nGive a table of image, side, x, y and radius; "
            "circles, ellipses or polygons from labelme, VIA or CVAT; or mask images."
        )
    return annotations


def _read_folder(folder: Path) -> list[Annotation]:
    """Read the annotation files, or else the masks. Other text is passed over."""
    readers, names = {}, list_files(folder)[1]
    if (folder / LEDGER).exists():  # an export, whose kept files are earlier versions of the others
        names = [name for name in names if not name.startswith(f"{KEPT}/")]
    for path in map(folder.joinpath, names):
        with concerning(path):
            readers[path] = _reader(path)
    drawings = [path for path, read in readers.items() if read not in (masks.read, table.read)]
    annotations, strays = [], []
    for path in drawings or [path for path, read in readers.items() if read is masks.read]:
        try:
            with concerning(path):
                annotations += readers[path](path)
        except NotAnImageError:
            strays.append(path.name)
    if strays:
        log.warning("Passed over what is no mask: %s", name_some(strays))
    return annotations


def _reader(path: Path) -> Reader:
    with path.open("rb") as file:
        start = file.read(4096)
    if start.startswith(masks.SIGNATURES) and b"\0" in start:
        return masks.read
    if tools.is_cvat_download(path):
        return tools.read_cvat
    # Without its byte order mark and its zeros, UTF-16 starts as UTF-8 does.
    text = start.replace(b"\0", b"").lstrip(codecs.BOM_UTF8 + codecs.BOM_UTF16 + b" \t\r\n")
    by_first: dict[bytes, Reader] = {b"{": tools.read_json, b"<": tools.read_cvat}
    return by_first.get(text[:1], table.read)
