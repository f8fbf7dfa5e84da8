"""What can go wrong, in words meant for the user."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class MastothermError(Exception):
    """Bad data. The message names the file or patient, the cause and the remedy."""


class ReadError(MastothermError):
    """An image or a table cannot be read as what it should be."""


class NotAnImageError(ReadError):
    """A file holds something else altogether, such as notes or a table."""


class RegionError(MastothermError):
    """A circle or a mask holds too little to measure."""


class CohortError(MastothermError):
    """The patients at hand cannot support what was asked."""


class StorageError(MastothermError):
    """A study folder or a model file is missing, damaged, foreign or too new."""


class WorkerError(MastothermError):
    """Another process or machine could not do its share of the work."""


def name_some(names: Iterable[object], *, most: int = 5) -> str:
    """List names for a message: ``a, b, c and 7 more``."""
    listed = [str(name) for name in names]
    shown = ", ".join(listed[:most])
    return shown if len(listed) <= most else f"{shown} and {len(listed) - most} more"


def count(number: int, noun: str) -> str:
    """Return a number with its noun, as in ``1 image`` and ``2 images``."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


@contextmanager
def concerning(subject: object) -> Iterator[None]:
    """Start the message of any error within by naming the file or the line that it is about."""
    try:
        yield
    except MastothermError as error:
        raise type(error)(f"{subject}: {error}") from None
    except OSError as error:
        raise ReadError(f"{subject}: {error.strerror or error}.") from None


@contextmanager
def decoding(what: str) -> Iterator[None]:
    """Around a library's parser, which may raise or warn of anything at a damaged file."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except MastothermError:
        raise
    except Exception as error:
        raise ReadError(f"the {what} is damaged or cut off ({error}).") from None
