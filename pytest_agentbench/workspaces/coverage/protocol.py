"""The contract of a reader: from a report to each line and branch that it counts."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Literal, NamedTuple


class Point(NamedTuple):
    """One thing that a run may have reached. Points that differ only in `hit` are the same."""

    file: str
    """As the report spells it."""
    unit: Literal["lines", "branches"]
    line: int
    label: str
    """What tells it from the others on its line."""
    hit: bool


Reader = Callable[[Path, Path], Iterator[Point]]
"""Takes a report and the tree that it is about. Raises `Unreadable` or `ValueError`."""
