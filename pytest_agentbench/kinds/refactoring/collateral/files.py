"""Only the allowed files differ, and only in their content."""

from collections.abc import Iterator

from pytest_agentbench.kinds.refactoring.case import RefactoringCase
from pytest_agentbench.kinds.refactoring.sources import Sources
from pytest_agentbench.values.snapshot import Change, Snapshot

PACKAGE_MARKER = "__init__.py"


def without_links(snapshot: Snapshot) -> Snapshot:
    """Return a snapshot with nothing where the agent left a link, so that none can be followed."""
    changes = tuple(
        change.model_copy(update={"after": None}) if _is_irregular(change) else change
        for change in snapshot.changes
    )
    return snapshot.model_copy(update={"changes": changes})


def displaces_source(snapshot: Snapshot, reference: Sources) -> bool:
    """Whether a link or a pipe stands where the reference has a Python file, or its folder."""
    irregular = [change.path for change in snapshot.changes if _is_irregular(change)]
    return any(f"{path}/".startswith(f"{link}/") for link in irregular for path in reference.paths)


def file_faults(case: RefactoringCase, snapshot: Snapshot) -> Iterator[str]:
    """Yield each change that is out of bounds whatever its content."""
    for change in snapshot.changes:
        was, now = (entry.type if entry else None for entry in (change.before, change.after))
        if _is_irregular(change):
            what = "a symbolic link" if now == "symlink" else "not a regular file"
            yield f"{change.path} is {what}"
        elif change.path not in case.allowed_files or change.path == PACKAGE_MARKER:
            verb = "created" if not was else "deleted" if not now else "changed"
            yield f"{change.path} was {verb}, and is not an allowed file"
        elif now and (now == "executable") != (was == "executable"):
            yield f"{change.path}: its executable bit was changed"


def _is_irregular(change: Change) -> bool:
    return change.after is not None and change.after.type in ("symlink", "special")
