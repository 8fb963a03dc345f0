"""The directory of each tool call, which only the client's session logs record."""

import os
import stat
from collections.abc import Container, Iterator, Sequence
from contextlib import ExitStack, suppress
from itertools import islice
from pathlib import Path
from typing import IO

from pytest_agentbench.agents.claude_code.lines import blocks, entries, text_at

MAX_FOLDERS = 1000
MAX_LOGS = 1000
MAX_BYTES = 2**30


def directories(home: Path, session_id: str, calls: Container[str]) -> dict[str, str]:
    """Return where each of the calls started, by its id, as far as the logs say."""
    found: dict[str, str] = {}
    left = MAX_BYTES
    for log in islice(logs(home, session_id), MAX_LOGS):
        waiting: set[str] = set()
        for entry in entries(log, left):
            if entry.get("type") not in ("assistant", "user"):
                continue
            cwd = text_at(entry, "cwd", 4096)
            asked = {text_at(block, "id") for block in blocks(entry, "tool_use")}
            answered = {text_at(block, "tool_use_id") for block in blocks(entry, "tool_result")}
            new = {id for id in asked if id in calls}
            waiting = (waiting | new) - answered
            # Calls of one reply run in turn, so each starts where the one before it ended.
            if cwd:
                found |= dict.fromkeys(waiting if answered else new, cwd)
        left -= log.tell()
    return found


def logs(
    home: Path, session_id: str, below: Sequence[str] = (".claude", "projects")
) -> Iterator[IO[bytes]]:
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
