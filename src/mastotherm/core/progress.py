"""Progress bars, on standard error and only where someone is watching."""

from collections.abc import Iterable
from typing import TypeVar

from rich import progress
from rich.console import Console

Item = TypeVar("Item")

console = Console(stderr=True)


def track(items: Iterable[Item], description: str, *, total: int | None = None) -> Iterable[Item]:
    watched = console.is_terminal or console.is_jupyter
    return progress.track(
        items, description, total=total, console=console, transient=True, disable=not watched
    )
