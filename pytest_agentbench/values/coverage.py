"""How much of some files a test run reached."""

from collections import Counter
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

    def completed_by(self, other: "Coverage") -> "Coverage":
        """Return this with what it missed unawares, as far as another run shows that.

        Most tools do not report a file that no test loaded, and V8 not the blocks within one
        that never ran.
        """
        lines, branches = dict(self.lines), dict(self.branches)
        for file, theirs in other.lines.items():
            lines.setdefault(file, Reach(total=theirs.total, missed=(0,) * theirs.total))
        for file, theirs in other.branches.items():
            ours = branches.get(file, Reach(total=0, missed=()))
            unseen = (0,) * theirs.total
            if file in self.lines:
                dark = set(self.lines[file].missed)
                within = Counter(line for line in theirs.missed if line in dark)
                unseen = tuple((within - Counter(ours.missed)).elements())
            branches[file] = Reach.over([ours, Reach(total=len(unseen), missed=unseen)])
        return Coverage(lines=lines, branches=branches)
