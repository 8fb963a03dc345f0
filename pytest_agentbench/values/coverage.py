"""How much of some files a test run reached."""

from collections.abc import Iterable

from pytest_agentbench.values.value import Value


class Reach(Value):
    """Lines or branches, and those of them that were not reached."""

    total: int
    missed: tuple[int, ...]
    """The line of each."""

    @classmethod
    def over(cls, parts: Iterable["Reach"]) -> "Reach":
        """Return the sum of several."""
        parts = list(parts)
        missed = tuple(line for each in parts for line in each.missed)
        return cls(total=sum(each.total for each in parts), missed=missed)

    @property
    def hit(self) -> int:
        """How many were reached."""
        return self.total - len(self.missed)

    @property
    def share(self) -> float | None:
        """The part that was reached; None where nothing was counted."""
        return self.hit / self.total if self.total else None


class Coverage(Value):
    """Lines and branches by file. A toolchain that counts no branches has none here."""

    lines: dict[str, Reach] = {}
    branches: dict[str, Reach] = {}

    @property
    def totals(self) -> dict[str, Reach]:
        """Its `line`, `branch` and `combined` coverage. Without branches, only the first."""
        line, branch = Reach.over(self.lines.values()), Reach.over(self.branches.values())
        combined = Reach.over([line, branch])
        return {"line": line, **({"branch": branch, "combined": combined} if branch.total else {})}

    def with_files_of(self, other: "Coverage") -> "Coverage":
        """Return this with each file that only `other` knows, as one that was never reached.

        Most tools do not report a file that no test loaded.
        """

        def filled(theirs: dict[str, Reach], ours: dict[str, Reach]) -> dict[str, Reach]:
            absent = {file: each.total for file, each in theirs.items() if file not in self.lines}
            return ours | {file: Reach(total=n, missed=(0,) * n) for file, n in absent.items()}

        return Coverage(
            lines=filled(other.lines, self.lines), branches=filled(other.branches, self.branches)
        )
