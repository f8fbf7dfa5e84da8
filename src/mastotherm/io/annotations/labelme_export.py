"""A study's circles for labelme, each file beside a grey picture that labelme can open."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from mastotherm.core.errors import StorageError
from mastotherm.core.options import ImageOptions, StoredUnit
from mastotherm.core.parallel import map_in_parallel
from mastotherm.io import files
from mastotherm.io.annotations.annotation import ABSENT, CORNER
from mastotherm.io.annotations.tools import ACCEPTED, MISSING, NOTE
from mastotherm.io.images import read_thermogram
from mastotherm.io.outputs import Content, write_outputs
from mastotherm.io.tables import AnyFrame, as_frame

_LABELME_VERSION = "5.5.0"  # whose layout this is


@dataclass(frozen=True)
class _Export:
    """One image's pair of files."""

    root: str
    image: str
    circles: Sequence[Mapping[str, Any]]
    #: With the image's own suffix kept, so that ``a.txt`` and ``a.csv`` stay apart.
    stem: str

    @property
    def names(self) -> tuple[str, str]:
        return f"{self.stem}.png", f"{self.stem}.json"

    @property
    def source(self) -> tuple[Path, int]:
        """The image's file, and its frame there."""
        file, _, frame = self.image.rpartition("#")
        if frame.isdecimal() and file and not Path(self.root, self.image).exists():
            return Path(self.root, file), int(frame) - 1
        return Path(self.root, self.image), 0


def write_labelme(
    circles: AnyFrame, images: AnyFrame, folder: files.PathLike, *, jobs: int | None = None
) -> list[Path]:
    """Write a grey picture and a labelme file of circles for each image.

    An earlier export is replaced. Files that someone has edited move to ``kept/`` in the folder.

    Args:
        circles: The table from `Study.circles`.
        images: The table from `Study.images`.
        folder: Where to write. It must be outside the study's image folders.
        jobs: The number of processes, by default one for each core.

    Returns:
        The JSON files, one for each readable image that is not excluded.
    """
    circles, images = as_frame(circles), as_frame(images)
    folder, roots = Path(folder), sorted(set(images["root"]))
    if any(folder.resolve().is_relative_to(root) for root in roots):
        raise StorageError(
            f"{folder} is among the study's images, so its pictures would be imported as more.\n"
            "Choose a folder elsewhere."
        )
    own = defaultdict(list)
    for row in circles.iter_rows(named=True):
        own[row.pop("root"), row.pop("image")].append(row)
    below = {root: f"{n}/" if len(roots) > 1 else "" for n, root in enumerate(roots, start=1)}
    exports, withdrawn = list[_Export](), list[_Export]()
    for root, image, excluded in images.drop_nulls("rows")["root", "image", "excluded"].rows():
        export = _Export(root, image, own[root, image], below[root] + image)
        if excluded or export.circles or export.source[0].exists():
            (withdrawn if excluded else exports).append(export)
    pairs = map_in_parallel(_files, exports, jobs=jobs, description="Writing labelme files")
    obsolete = (name for export in withdrawn for name in export.names)
    write_outputs(folder, chain.from_iterable(pairs), kind="labelme", obsolete=obsolete)
    return [folder / export.names[1] for export in exports]


def _drawing(circles: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """Return the part of a document that a person can change in labelme."""
    absent = [row["side"] for row in circles if row["source"] == ABSENT]
    shapes: list[dict[str, Any]] = [
        {
            "label": row["side"],
            "points": [[row["x"] + CORNER + out, row["y"] + CORNER] for out in (0, row["radius"])],
            "group_id": None,
            "description": "",
            "shape_type": "circle",
            "flags": {},
            "mask": None,
        }
        for row in circles
        if row["source"] != ABSENT
    ]
    return {"flags": {ACCEPTED: False} | {MISSING[side]: True for side in absent}, "shapes": shapes}


def _files(export: _Export) -> list[tuple[str, Content]]:
    # As grey, any numbers can be read without their scale, and only their order shows here.
    path, frame = export.source
    values = read_thermogram(path, ImageOptions(unit=StoredUnit.GREY), frame=frame).values
    cold, warm = np.percentile(values, (1, 99.9))
    grey = np.interp(values, (cold, warm), (0, 255)).round().astype(np.uint8)
    picture, json_file = export.names
    document = {
        "version": _LABELME_VERSION,
        **_drawing(export.circles),
        "imagePath": Path(picture).name,
        "imageData": None,
        "imageHeight": grey.shape[0],
        "imageWidth": grey.shape[1],
        NOTE: {"root": export.root, "image": export.image, "circles": export.circles},
    }
    png = cv2.imencode(".png", grey)[1].tobytes()
    return [(picture, png), (json_file, json.dumps(document, indent=2))]
