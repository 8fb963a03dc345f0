"""Where experiments and cases lie. pytest asks this at start-up, so it imports nothing heavy."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

EXPERIMENT_FILE = "experiment.toml"
CASE_FILES = ("case.toml", "case.json")
DEFAULT_ROOT = "cases"
ROOTS_SETTING = "agentbench_cases"


@dataclass(frozen=True)
class Layout:
    """A project's folders. All paths are absolute."""

    project: Path
    roots: Sequence[Path]
    """The folders that hold experiments."""
    given: Sequence[Path] = ()
    """The paths that the user typed. Cases are found under these too."""

    @property
    def private(self) -> list[Path]:
        """The folders that a sandbox hides."""
        return [self.project, *self.roots, Path.home()]

    def case_file(self, folder: Path) -> Path | None:
        """Return the file that makes a folder a case, if it is one."""
        file = next((folder / name for name in CASE_FILES if (folder / name).is_file()), None)
        if file is None or self._root_above(folder):
            return file
        # Elsewhere a file of that name may be a test's data, unless it has a case's company.
        asked = any(folder.is_relative_to(p) or p.is_relative_to(folder) for p in self.given)
        company = (folder / "before").is_dir() or self.experiment_file(folder)
        return file if asked and company else None

    def case_around(self, path: Path) -> Path | None:
        """Return the file of the outermost case that is or holds `path`."""
        outside_in = [*reversed(path.parents), path]
        return next(filter(None, map(self.case_file, outside_in)), None)

    def case_files(self, folder: Path) -> Iterator[Path]:
        """Yield the file of each case under a folder, in order."""
        for parent, folders, _ in os.walk(folder, followlinks=True):
            # pytest follows links too. One that leads back up would never end.
            if any(above.samefile(parent) for above in Path(parent).parents):
                folders.clear()
                continue
            folders[:] = sorted(f for f in folders if f[0] != "." and f != "node_modules")
            if file := self.case_file(Path(parent)):
                folders.clear()
                yield file

    def experiment_file(self, folder: Path) -> Path | None:
        """Return the nearest `experiment.toml` at or above a folder."""
        for parent in (folder, *folder.parents):
            if (parent / EXPERIMENT_FILE).is_file():
                return parent / EXPERIMENT_FILE
            if parent == self.project and folder.is_relative_to(self.project):
                break
        return None

    def root_of(self, folder: Path) -> Path:
        """Return the cases root of a folder: a configured one, else its likeliest stand-in."""
        if root := self._root_above(folder):
            return root
        inside = folder.is_relative_to(self.project) and folder != self.project
        if inside and len(parts := folder.relative_to(self.project).parts) > 1:
            return self.project / parts[0]
        return next((p for p in folder.parents if p.name == DEFAULT_ROOT), folder.parent)

    def shown(self, path: Path) -> str:
        """Return a path as it is stored and printed: relative to the project."""
        return Path(os.path.relpath(path, self.project)).as_posix()

    def absolute(self, shown: str) -> Path:
        """Return the path that was stored as `shown`."""
        return Path(os.path.normpath(self.project / shown))

    def _root_above(self, folder: Path) -> Path | None:
        return next((root for root in self.roots if folder.is_relative_to(root)), None)
