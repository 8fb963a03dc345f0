"""Sessions apart: each has a workspace of its own, made of the files that the kind hands it."""

from pathlib import Path

from pytest_agentbench.values.attempt import APART, Attempt, Session
from pytest_agentbench.workspaces.blobs import Blobs
from pytest_agentbench.workspaces.cache import cached


def empty_tree() -> Path:
    """Return a starting tree with nothing in it."""
    return cached("empty", "tree", lambda folder: None)


def written(attempt: Attempt, session: Session) -> dict[str, bytes]:
    """Return the files that a session apart created or changed. A link counts as none."""
    blobs = Blobs(attempt.blobs)
    return {
        change.path: b"".join(blobs.read(change.after.digest))
        for change in session.snapshots[APART].changes
        if change.after and change.after.type in ("file", "executable")
    }
