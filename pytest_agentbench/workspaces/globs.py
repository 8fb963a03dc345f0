"""The globs with which an arm removes paths."""

from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase


def matches(path: str, globs: Iterable[str]) -> bool:
    """Whether a glob matches a path, or a folder that the path is in. `**` spans folders."""
    return any(_covers(glob.strip("/").split("/"), path.split("/")) for glob in globs)


def _covers(glob: Sequence[str], parts: Sequence[str]) -> bool:
    if not glob or not parts:
        return not glob
    if glob[0] == "**":
        return any(_covers(glob[1:], parts[skip:]) for skip in range(len(parts)))
    return fnmatchcase(parts[0], glob[0]) and _covers(glob[1:], parts[1:])
