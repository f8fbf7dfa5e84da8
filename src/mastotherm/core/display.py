"""How large objects show themselves: in a line of text, and as a table in a notebook."""

import base64
import io
from collections.abc import Mapping
from html import escape

import numpy as np
from numpy.typing import NDArray
lazy from matplotlib.image import imsave

#: By their titles. One that is None is not shown.
Facts = Mapping[str, object]

#: Goes with every score.
RESEARCH = "research only, not a diagnosis"

_LONGEST = 400  # characters of one fact


class Summarised:
    """Shows a few facts in place of all fields. A dataclass must also say ``repr=False``."""

    __slots__ = ()

    def _facts(self) -> Facts:
        raise NotImplementedError

    def __repr__(self) -> str:
        facts = "; ".join(f"{title}: {text}" for title, text in _texts(self._facts()).items())
        return f"<{type(self).__name__} {facts}>"

    def _repr_html_(self) -> str:
        return facts_html(type(self).__name__, self._facts())


def facts_html(title: str, facts: Facts) -> str:
    """Return a table of facts. Text stays text, also for a notebook's renderer of formulas."""
    left = 'style="text-align:left"'
    rows = "".join(
        f"<tr><th {left}>{escape(name)}</th><td {left}>{escape(text)}</td></tr>"
        for name, text in _texts(facts).items()
    )
    classes = "tex2jax_ignore mathjax_ignore"
    return f'<table class="{classes}"><caption><b>{escape(title)}</b></caption>{rows}</table>'


def picture_html(values: NDArray[np.float32]) -> str:
    """Return a picture in which warmer is brighter."""
    imsave(file := io.BytesIO(), values, cmap="inferno", format="png")
    data = base64.b64encode(file.getvalue()).decode()
    return f'<img alt="Thermogram" width="320" src="data:image/png;base64,{data}">'


def _texts(facts: Facts) -> dict[str, str]:
    texts = {name: " ".join(str(fact).split()) for name, fact in facts.items() if fact is not None}
    return {name: t if len(t) <= _LONGEST else f"{t[:_LONGEST]}…" for name, t in texts.items()}
