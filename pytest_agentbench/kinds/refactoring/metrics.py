"""How large a refactoring was."""

from codecs import BOM_UTF8
from difflib import SequenceMatcher

from pytest_agentbench.kinds.refactoring.sources import Versions
from pytest_agentbench.values.snapshot import Snapshot


def size_of(snapshot: Snapshot, versions: Versions) -> dict[str, float]:
    """Count the files changed, and the lines of Python. Line ends and a BOM change no line."""
    added = removed = 0
    for path in snapshot.changed_files:
        old, new = (
            tree.read(path).removeprefix(BOM_UTF8).splitlines()
            for tree in (versions.before, versions.candidate)
        )
        kept = sum(block.size for block in SequenceMatcher(None, old, new).get_matching_blocks())
        added += len(new) - kept
        removed += len(old) - kept
    return {"files_changed": len(snapshot.changes), "lines_added": added, "lines_removed": removed}
