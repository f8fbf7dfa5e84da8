"""Comparing words as people type them."""

import re
import unicodedata


def fold(text: str) -> str:
    """Return the text without letter case or accents."""
    if text.isascii():  # nearly every cell of a large table
        return text.lower()
    letters = (c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    return "".join(letters).casefold()


def plain(text: str) -> str:
    """Return the text without case, accents or punctuation: ``Diagnóstico:`` is ``diagnostico``."""
    return " ".join(re.findall(r"[^\W_]+", fold(text)))
