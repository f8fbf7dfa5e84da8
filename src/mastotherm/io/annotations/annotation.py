"""The annotation, which every format is read into."""

import re
from dataclasses import dataclass

from mastotherm.core.text import fold, plain
from mastotherm.core.types import DRAWN, Circle, Side
from mastotherm.io.tables import sides_named

#: In the ``source`` column of a table, this declares a breast absent.
ABSENT = "absent"

#: Drawing tools measure from the top-left pixel's corner, and we from its centre.
CORNER = 0.5

_NO_BREAST = re.compile(r"nipple|areola|armpit|axil|tumou?r|lesion|nodul|hot ?spot|mamilo|pezon")
# In "breast with tumour" and "left, finding=tumour", the tumour is not what is outlined.
_REMARK = re.compile(r"(?<![a-z])(with|without|no|com|sem|con|sin)(?![a-z]).*|[a-z]+ ?=.*")


@dataclass(frozen=True, kw_only=True)
class Annotation:
    """One circle, as its file gives it."""

    #: The line or the file, for messages.
    where: str
    image: str
    circle: Circle
    #: What the outline is called, and the words of all else that is said of it.
    label: str
    remarks: str = ""
    root: str = ""
    source: str = DRAWN
    #: Not our own table or export, so it knows neither our files' names nor whose left is meant.
    foreign: bool = True
    #: Rows and columns of the picture that it was drawn on, if known.
    shape: tuple[int, int] | None = None

    @property
    def side(self) -> Side | None:
        """The side that its label or else its remarks name, if that is exactly one."""
        named = sides_named(self.label) or sides_named(self.remarks)
        return named[0] if len(named) == 1 else None

    @property
    def is_breast(self) -> bool:
        """Whether it may be a breast: its label names no nipple, lesion or the like."""
        return not _NO_BREAST.search(plain(_REMARK.sub("", fold(self.label))))

    @property
    def has_finding(self) -> bool:
        """Whether a lesion or the like is mentioned at all."""
        return bool(_NO_BREAST.search(plain(f"{self.label} {self.remarks}")))
