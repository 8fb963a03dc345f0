"""Turning a submission into edits. All of it is checked before any of it is written."""

import os
import stat
from collections import Counter
from pathlib import Path, PurePosixPath

from pytest_agentbench.agents.anthropic_api.listing import MAX_FILE_BYTES
from pytest_agentbench.agents.anthropic_api.spelling import encoded
from pytest_agentbench.agents.anthropic_api.submission import Malformed, Submission
from pytest_agentbench.workspaces.placing import is_real_folder, parts_of
from pytest_agentbench.workspaces.solutions import Edit
from pytest_agentbench.workspaces.trees import MAX_DEPTH, MAX_PATH_BYTES, walk

MAX_NAME_BYTES = 255


def edits_of(submission: Submission, workspace: Path) -> dict[str, Edit]:
    """Return the edits that change something, or raise `Malformed`."""
    written = [_checked(file.path, workspace) for file in submission.files]
    deleted = [_checked(path.removesuffix("/"), workspace) for path in submission.delete]
    for path, times in Counter([*written, *deleted]).items():
        if times > 1:
            raise Malformed(f"{path!r} is named more than once.")
    for path in (*written, *deleted):
        if any(_is_git(each) for each, _ in _below(workspace, path, everything=True)):
            raise Malformed(f"{path!r} is a folder that holds a .git.")
    edits = {path: Edit("delete") for path in deleted if os.path.lexists(workspace / path)}
    files, gone = set(written), set(deleted)
    for path, file in zip(written, submission.files, strict=True):
        _refuse_clash(path, files, gone, workspace)
        before = _present(workspace, path)
        runs = before is not None and before.type == "executable"
        content = encoded(path, file.content, before.content if before else None)
        edit = Edit("executable" if runs else "file", content)
        if edit != before or not content or _is_gone(path, gone):
            edits[path] = edit
    return edits


def _checked(given: str, workspace: Path) -> str:
    path = given.removeprefix("./")
    try:
        parts = parts_of(path)
        sizes = [len(os.fsencode(part)) for part in parts]
    except ValueError:
        raise Malformed(f"{given!r} is not a plain path inside the workspace.") from None
    if _is_git(path):
        raise Malformed(f"{given!r} is inside .git.")
    too_long = max(sizes) > MAX_NAME_BYTES or sum(sizes) + len(parts) > MAX_PATH_BYTES
    if too_long or len(parts) > MAX_DEPTH:
        raise Malformed(f"{given!r} is too long a path.")
    if any((workspace / parent).is_symlink() for parent in _parents(path)):
        raise Malformed(f"{given!r} passes through a symbolic link.")
    return path


def _refuse_clash(path: str, files: set[str], gone: set[str], workspace: Path) -> None:
    if (workspace / path).is_symlink():
        raise Malformed(f"{path!r} is a symbolic link.")
    for parent in _parents(path):
        is_file = (workspace / parent).exists() and not (workspace / parent).is_dir()
        if parent in files or (is_file and not _is_gone(parent, gone)):
            raise Malformed(f"{path!r} needs a folder where {parent!r} is a file.")
    for inner, status in _below(workspace, path):
        if not stat.S_ISDIR(status.st_mode) and not _is_gone(inner, gone):
            raise Malformed(f"{path!r} is a folder, which still holds {inner!r}.")


def _present(workspace: Path, path: str) -> Edit | None:
    """Return the file at a checked path. One that is too large to be shown counts as empty."""
    file = workspace / path
    if not file.is_file():
        return None
    status = file.stat()
    content = file.read_bytes() if status.st_size <= MAX_FILE_BYTES else b""
    return Edit("executable" if status.st_mode & 0o100 else "file", content)


def _below(
    workspace: Path, path: str, *, everything: bool = False
) -> list[tuple[str, os.stat_result]]:
    if not is_real_folder(workspace / path):
        return []
    found = walk(workspace / path, everything=everything)
    return [(f"{path}/{inner}", status) for inner, status in found]


def _parents(path: str) -> list[str]:
    """Return the folders above a path, outermost first."""
    return [str(parent) for parent in reversed(PurePosixPath(path).parents[:-1])]


def _is_gone(path: str, gone: set[str]) -> bool:
    return not gone.isdisjoint([path, *_parents(path)])


def _is_git(path: str) -> bool:
    # Some file systems ignore case.
    return ".git" in path.lower().split("/")
