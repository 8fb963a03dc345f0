"""Installed dependencies, as a workspace and the commands that run in it are given them."""

import os
import shutil
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from pytest_agentbench.workspaces.placing import is_real_folder, place

STARTUP = Path(__file__).with_name("startup")
NODE_MODULES = "node_modules"


@dataclass(frozen=True, kw_only=True)
class Dependencies:
    """What one starting tree runs with. Commands may read it, and never write to it."""

    digest: str
    """Changes whenever what is installed may have."""
    search_path: str
    """The sandbox's PATH, behind the programs that setup installed."""
    env: Mapping[str, str] = field(default_factory=dict)
    readable: tuple[Path, ...] = ()
    made: Mapping[str, Path] = field(default_factory=dict)
    """What setup made, by its path in the workspace."""
    built: tuple[str, ...] = ()
    """Folders that a compiler fills as it goes."""
    virtualenv: Path | None = None
    roots: tuple[str, ...] = ("", "src")
    """The folders from which Python imports the project."""
    modules: frozenset[str] = frozenset()
    """The project's top-level Python modules."""

    @property
    def ignored(self) -> frozenset[str]:
        """The paths in a workspace that are nobody's change."""
        return frozenset({*self.made, *self.built})

    def variables(self, workspace: Path, *, imports: bool = True) -> dict[str, str]:
        """Return the variables of a command in a workspace.

        With `imports`, any Python takes the project from that workspace.
        """
        local = [str(workspace / NODE_MODULES / ".bin")] if NODE_MODULES in self.made else []
        variables = {"PATH": os.pathsep.join([*local, self.search_path]), **self.env}
        if imports:
            ours = self.modules - sys.stdlib_module_names - {"conftest", "__init__", "__main__"}
            variables["AGENTBENCH_ROOTS"] = os.pathsep.join(str(workspace / r) for r in self.roots)
            variables["AGENTBENCH_MODULES"] = " ".join(sorted(ours))
            if not self.virtualenv:
                behind = filter(None, [self.env.get("PYTHONPATH")])
                variables["PYTHONPATH"] = os.pathsep.join([str(STARTUP), *behind])
        return variables

    def supply(self, workspace: Path) -> None:
        """Put what setup made in a workspace, in place of whatever is there."""
        for path, source in self.made.items():
            if source.name == NODE_MODULES:
                _link_packages(source, workspace, path)
            else:
                # This clears the way, and makes the folders above.
                place(workspace, path, "symlink", [os.fsencode(source)])
                if not (source / "pyvenv.cfg").exists():
                    _copy_over(source, workspace / path)


def _link_packages(source: Path, workspace: Path, path: str) -> None:
    """Make a real folder of links, in which tools can keep their caches."""
    place(workspace, path, "file", [])
    (workspace / path).unlink()
    (workspace / path).mkdir()
    for entry in source.iterdir():
        if entry.is_symlink():
            # A relative link to a package of the project's now leads to the workspace's own.
            (workspace / path / entry.name).symlink_to(entry.readlink())
        elif entry.is_dir() and (entry.name == ".bin" or entry.name.startswith("@")):
            _link_packages(entry, workspace, f"{path}/{entry.name}")
        elif entry.name != ".cache":
            (workspace / path / entry.name).symlink_to(entry)


def _copy_over(source: Path, link: Path) -> None:
    link.unlink()
    if is_real_folder(source):
        shutil.copytree(source, link, symlinks=True)
    else:
        shutil.copy2(source, link, follow_symlinks=False)
