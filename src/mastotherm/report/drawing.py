"""Matplotlib as the reports use it: one style, users' text left as text, and SVG out."""

import io
import warnings
from collections.abc import Callable

lazy from matplotlib import style
lazy from matplotlib.axes import Axes
lazy from matplotlib.figure import Figure

INK, MUTED, FAINT = "#1d1b22", "#63616d", "#e2e0e7"
ACCENT, SICK, HEALTHY = "#7a1f6b", "#c8501c", "#2a6f97"

#: The widths of a journal's column and page, in inches: 89 and 183 mm.
COLUMN, PAGE = 3.5, 7.2

_LONGEST_LABEL = 26


def svg(
    draw: Callable[[Axes], None], *, synthetic: bool, size: tuple[float, float] = (COLUMN, 2.8)
) -> str:
    """Return what ``draw`` plots as the text of an SVG file. ``size`` is in inches."""
    settings = {
        "axes.edgecolor": MUTED,
        "axes.spines.right": False,
        "axes.spines.top": False,
        "font.sans-serif": ["Helvetica", "Arial", "Liberation Sans", "DejaVu Sans"],
        "font.size": 8,
        "legend.frameon": False,
        "legend.fontsize": 7,
        "svg.fonttype": "none",
        "svg.hashsalt": "mastotherm",
        "text.parse_math": False,
        **dict.fromkeys(("text.color", "axes.labelcolor"), INK),
        **dict.fromkeys(("xtick.color", "ytick.color"), MUTED),
    }
    text = io.StringIO()
    with style.context(settings, after_reset=True), warnings.catch_warnings():
        # Text stays text, so the viewer's fonts supply what Matplotlib's lack.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = Figure(figsize=size, layout="constrained")
        draw(axes := figure.add_subplot())
        if synthetic:
            axes.set_title("synthetic data", loc="right", color=MUTED, fontsize=7)
        no_metadata = dict.fromkeys(("Creator", "Date", "Format", "Type"))
        figure.savefig(text, format="svg", metadata=no_metadata)
    return text.getvalue()


def label(text: str) -> str:
    """Shorten text to fit an axis, and replace the control characters that XML forbids."""
    plain = "".join(each if each.isprintable() else " " for each in text)
    return plain if len(plain) <= _LONGEST_LABEL else f"{plain[: _LONGEST_LABEL - 1]}…"
