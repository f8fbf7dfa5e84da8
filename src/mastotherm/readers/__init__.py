"""File → thermogram."""

from pathlib import Path

from mastotherm.errors import ReadError, concerning
from mastotherm.files import PathLike
from mastotherm.readers.matrix import read_matrix
from mastotherm.thermogram import Thermogram

SUFFIXES = frozenset({".txt", ".csv", ".tsv", ".asc", ".dat"})
LARGEST_FILE = 256 * 2**20  # bytes


def read_thermogram(path: PathLike) -> Thermogram:
    """Read a text matrix of temperatures in °C."""
    with concerning(path):
        if (size := Path(path).stat().st_size) > LARGEST_FILE:
            raise ReadError(f"it has {size >> 20} MB, and the limit is {LARGEST_FILE >> 20} MB.")
        return read_matrix(Path(path).read_bytes())
