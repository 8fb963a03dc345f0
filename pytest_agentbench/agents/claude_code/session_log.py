"""The directory of each tool call, which only the client's session logs record."""

from collections.abc import Container
from itertools import islice
from pathlib import Path

from pytest_agentbench.agents.clients.home import MAX_BYTES, MAX_LOGS, logs
from pytest_agentbench.agents.clients.lines import blocks, entries, text_at


def directories(home: Path, session_id: str, calls: Container[str]) -> dict[str, str]:
    """Return where each of the calls started, by its id, as far as the logs say."""
    found: dict[str, str] = {}
    left = MAX_BYTES
    for log in islice(logs(home, session_id, (".claude", "projects")), MAX_LOGS):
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
