"""Laying out the part of the host's file tree that a command sees, at the same paths."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pytest_agentbench.sandboxes.process import fault
from pytest_agentbench.sandboxes.protocol import Command
from pytest_agentbench.sandboxes.toolchain import real

Access = Literal["read", "write", "hide"]
MAX_LINKS = 40


@dataclass(frozen=True)
class View:
    """Real paths with the access to each, and the symbolic links that lead to them.

    The deepest entry above a file decides. So a folder can be hidden within a readable one, and
    a virtualenv can be readable within that.
    """

    entries: Mapping[Path, Access]
    links: Mapping[Path, Path]

    @classmethod
    def of(cls, readable: Iterable[Path], hidden: Iterable[Path]) -> "View":
        """Return the view that every command of a sandbox starts from."""
        entries: dict[Path, Access] = {}
        links: dict[Path, Path] = {}
        for path in readable:
            entries[real(path)] = "read"
            links |= links_to(path)
        entries |= {real(path): "hide" for path in hidden}
        view = cls(entries, links)
        # Without what repeats its surroundings, which makes each command's view cheap to build.
        needed = {path: how for path, how in entries.items() if how == "hide" or view._adds(path)}
        return cls(needed, dict(view.missing_links()))

    def granting(self, command: Command) -> "View":
        """Return this view with a command's own paths."""
        entries, links = dict(self.entries), dict(self.links)
        writable = {real(path) for path in command.writable}
        for path in (*command.readable, *command.writable):
            route = links_to(path)
            # An earlier command could have made such a link, and so chosen what this one sees.
            if any(not writable.isdisjoint(link.parents) for link in route):
                continue
            links |= route
            entries[real(path)] = "write" if path in command.writable else "read"
        view = View(entries, links | links_to(command.cwd))
        if view.access(real(command.cwd)) == "hide":
            raise fault(f"its working folder {command.cwd} is neither writable nor readable")
        return view

    def access(self, path: Path) -> Access:
        """Return what a command can do with a real path."""
        return next((self.entries[p] for p in (path, *path.parents) if p in self.entries), "hide")

    def mounts(self) -> Sequence[tuple[Path, Access]]:
        """Return what to mount, outermost first."""
        # A hidden folder may not exist yet, as a run folder before its first trial.
        needed = (path for path in self.entries if self._adds(path))
        return sorted(
            (p, self.entries[p]) for p in needed if self.entries[p] != "hide" or p.exists()
        )

    def missing_links(self) -> Sequence[tuple[Path, Path]]:
        """Return the links, with their targets, that no mount brings along."""
        return [pair for pair in self.links.items() if self.access(pair[0].parent) == "hide"]

    def _adds(self, path: Path) -> bool:
        around = "hide" if path == path.parent else self.access(path.parent)
        return self.entries[path] != around


def links_to(path: Path) -> dict[Path, Path]:
    """Return each symbolic link that is followed on the way to a path, with its target."""
    links: dict[Path, Path] = {}
    here, ahead, followed = Path("/"), list(path.parts), 0
    while ahead and followed < MAX_LINKS:
        name = ahead.pop(0)
        step = here.parent if name == ".." else here / name
        if step.is_symlink():
            links[step] = step.readlink()
            ahead[:0] = links[step].parts
            followed += 1
        else:
            here = step
    return links
