"""Reading JSON lines strictly: a line that is passed over could hold the command that matters."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pytest_agentbench.values.errors import BadInput

MAX_LINE_BYTES = 64 * 2**20
EXPECTED = "Give a Claude Code session log, its stream-json output, or an ATIF trajectory."
Entry = dict[str, Any]


def numbered(file: Path) -> Iterator[tuple[int, Entry]]:
    """Yield each entry of a Claude Code log with its line number, or raise `BadInput`."""
    try:
        with file.open("rb") as opened:
            for number, line in enumerate(iter(lambda: opened.readline(MAX_LINE_BYTES), b""), 1):
                if line.strip():
                    yield number, _entry(line, f"{file}: line {number}")
    except OSError as error:
        raise BadInput(f"{file}: cannot be read: {error.strerror}.") from None


def _entry(line: bytes, where: str) -> Entry:
    if len(line) == MAX_LINE_BYTES:
        raise BadInput(f"{where}: it is longer than {MAX_LINE_BYTES // 2**20} MiB.")
    try:
        entry = json.loads(line.decode("utf-8-sig", "replace"))
    except (ValueError, RecursionError):
        if line.lstrip().startswith(b"{"):
            raise BadInput(
                f"{where}: the JSON is cut short or damaged, so the log is truncated. "
                "Find a whole copy, or delete that line to audit the rest."
            ) from None
        raise BadInput(f"{where}: this is not JSON. {EXPECTED}") from None
    if not isinstance(entry, dict) or not isinstance(entry.get("type"), str):
        raise BadInput(f"{where}: this is not an entry with a type. {EXPECTED}")
    if entry["type"] in ("user", "assistant"):
        message = entry.get("message")
        if not isinstance(message, dict) or not isinstance(message.get("content"), str | list):
            raise BadInput(f"{where}: this {entry['type']} entry has no message. {EXPECTED}")
    return entry
