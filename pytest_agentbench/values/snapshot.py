"""The state of a workspace, kept as its difference from the case's starting tree."""

from typing import Literal

from pytest_agentbench.values.value import Value


class Entry(Value):
    """What stands at one path."""

    type: Literal["file", "executable", "symlink", "special"]
    digest: str
    """The SHA-256 of its bytes, or of a link's target; it names a file in the attempt's blobs."""


class Change(Value):
    """One path that differs. None stands for nothing at that path."""

    path: str
    before: Entry | None
    after: Entry | None


class Snapshot(Value):
    """A workspace at the end of a session."""

    start: str
    """The digest of the starting tree to which the changes apply."""
    laid: tuple[Change, ...] = ()
    """What the arm did before the first commit. It is never the agent's change."""
    changes: tuple[Change, ...] = ()
    """All that the agent has changed since the first commit, over all sessions so far."""
    repository: tuple[Change, ...] = ()
    """What changed under `.git`, kept only so that a later session finds its own commits."""
    diff: str = ""
    """`changes` as a unified diff, for people. A very long one is cut."""
    overflow: str | None = None
    """Which limit the workspace passed, if it did; then `changes` is not the whole of it."""

    @property
    def changed_files(self) -> frozenset[str]:
        """The paths that the agent changed, created or deleted."""
        return frozenset(change.path for change in self.changes)
