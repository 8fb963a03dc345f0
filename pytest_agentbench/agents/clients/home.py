"""A client's HOME: the skills that we put there, and the logs that it leaves."""

import os
import stat
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from itertools import islice
from pathlib import Path
from typing import IO

from pytest_agentbench.agents.protocol import Assignment

MAX_FOLDERS = 1000
MAX_LOGS = 1000
MAX_BYTES = 2**30


def install_skills(assignment: Assignment, folder: str) -> None:
    """Put skills in HOME, where they are in no snapshot and no `git status`."""
    if assignment.arm.skill_form != "installed":
        return
    for skill in assignment.arm.skills:
        for name, content in skill.files.items():
            file = assignment.home / folder / "skills" / skill.name / name
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content)
            if content.startswith(b"#!"):
                file.chmod(0o755)


def logs(home: Path, session_id: str, below: Sequence[str]) -> Iterator[IO[bytes]]:
    """Yield the session's logs. The agent can write here, so no link is followed."""
    with suppress(OSError, RecursionError), ExitStack() as stack:
        parent = None
        for name in (str(home), *below):
            strict = 0 if parent is None else os.O_NOFOLLOW
            parent = os.open(name, os.O_RDONLY | os.O_DIRECTORY | strict, dir_fd=parent)
            stack.callback(os.close, parent)
        for folder, _, names, descriptor in islice(os.fwalk(dir_fd=parent), MAX_FOLDERS):
            for name in sorted(names):
                if name.endswith(".jsonl") and session_id in f"{folder}/{name}":
                    yield from _opened(name, descriptor)


def _opened(name: str, folder: int) -> Iterator[IO[bytes]]:
    try:
        if not stat.S_ISREG(os.stat(name, dir_fd=folder, follow_symlinks=False).st_mode):
            return
        descriptor = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)
    except OSError:
        return
    with os.fdopen(descriptor, "rb") as file:
        yield file
