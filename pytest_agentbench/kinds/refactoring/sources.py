"""The Python files of a tree."""

from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from pytest_agentbench.kinds.refactoring.syntax.module import Module
from pytest_agentbench.kinds.refactoring.syntax.parsing import MAX_SOURCE_BYTES, Unparsable, parse
from pytest_agentbench.workspaces.trees import read_tree


class Sources:
    """The regular `.py` files under a folder, parsed when asked for. No link is followed."""

    def __init__(self, folder: Path, before: "Sources | None" = None) -> None:
        self.folder = folder
        self._before = before
        self._modules: dict[str, Module] = {}
        self.paths = dict.fromkeys(
            path
            for path, entry in read_tree(folder).items()
            if path.endswith(".py") and entry.type in ("file", "executable")
        ).keys()

    def syntax_errors(self) -> list[str]:
        """Return why each file that does not compile does not."""
        errors = []
        for path in self.paths:
            try:
                parse(self.read(path), path)
            except Unparsable as error:
                errors.append(str(error))
        return errors

    def module(self, path: str) -> Module | None:
        """Return a file that compiles, or None if there is no such file."""
        if path not in self._modules and path in self.paths:
            before = self._before.module(path) if self._before else None
            self._modules[path] = Module(path, self.read(path), before)
        return self._modules.get(path)

    def modules(self) -> list[Module]:
        """Return every file."""
        return [module for path in self.paths if (module := self.module(path))]

    def read(self, path: str) -> bytes:
        """Return a file's bytes, or just enough of them to show that it is too large."""
        if path not in self.paths:
            return b""
        with (self.folder / path).open("rb") as file:
            return file.read(MAX_SOURCE_BYTES + 1)


@dataclass(frozen=True)
class Versions:
    """The three trees that a refactoring is judged by."""

    before: Sources
    reference: Sources
    candidate: Sources

    @classmethod
    def of(cls, case_folder: Path, candidate: Path) -> "Versions":
        """Return a case's own two trees with a candidate."""
        before = Sources(case_folder / "before")
        return cls(before, Sources(case_folder / "after", before), Sources(candidate, before))

    def modules(self, path: str) -> tuple[Module, Module, Module]:
        """Return one file before, in the reference and in the candidate; empty where absent."""
        before, reference, candidate = (
            tree.module(path) or Module(path, b"")
            for tree in (self.before, self.reference, self.candidate)
        )
        return before, reference, candidate


def is_test(path: str) -> bool:
    """Whether a file belongs to the visible tests."""
    pure = PurePosixPath(path)
    named = pure.name.startswith("test_") or pure.name.endswith("_test.py")
    return named or "tests" in pure.parts[:-1]
