"""A known solution as edits, which an agent can carry out in a workspace."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pytest_agentbench.values.case import Solution
from pytest_agentbench.workspaces.placing import delete, place
from pytest_agentbench.workspaces.trees import changes_between, content, read_tree


@dataclass(frozen=True)
class Edit:
    """What to make of one path."""

    type: Literal["file", "executable", "symlink", "delete"]
    content: bytes = b""
    """A file's bytes, or a link's target."""


def edits(solution: Solution, start: Path) -> dict[str, Edit]:
    """Return what turns `start` into the solution's tree and then its files, deletions first."""
    tree = before = read_tree(start)
    found: dict[str, Edit] = {}
    if solution.tree is not None:
        tree = read_tree(solution.tree)
        for change in changes_between(before, tree):
            if change.after is None or change.after.type == "special":
                found[change.path] = Edit("delete")
            else:
                raw = b"".join(content(solution.tree, change.path, change.after))
                found[change.path] = Edit(change.after.type, raw)
    for path, given in solution.files.items():
        if given is None:
            found = {name: edit for name, edit in found.items() if not name.startswith(f"{path}/")}
            found[path] = Edit("delete")
        else:
            runs = path in tree and tree[path].type == "executable"
            found[path] = Edit("executable" if runs else "file", given)
    return dict(_deletions_first(found))


def apply_edits(edits: Mapping[str, Edit], workspace: Path) -> None:
    """Make the edits in a workspace, never through a link."""
    for path, edit in _deletions_first(edits):
        if edit.type == "delete":
            delete(workspace, path)
        else:
            place(workspace, path, edit.type, [edit.content])


def _deletions_first(edits: Mapping[str, Edit]) -> list[tuple[str, Edit]]:
    return sorted(edits.items(), key=lambda item: item[1].type != "delete")
