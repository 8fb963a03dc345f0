"""What `codex exec --json` prints: the main agent's messages, commands, patches and MCP calls."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from pytest_agentbench.agents.clients.lines import content_text, entries, tamed, text_at
from pytest_agentbench.agents.relay.api import table
from pytest_agentbench.values.transcript import Step, ToolCall

SHELL = "exec_command"
PATCH = "apply_patch"
STATUSES: dict[str, Literal["ok", "failed", "denied"]] = {
    "completed": "ok",
    "failed": "failed",
    "declined": "denied",
}


@dataclass
class Stream:
    """The client's output, as far as it got."""

    thread: str = ""
    """The main agent's id; empty if the client did not start one."""
    steps: dict[str, Step] = field(default_factory=dict)
    """By the item's id, in the order in which they began."""
    failure: str = ""
    """Why it gave up."""

    @classmethod
    def read(cls, file: Path) -> "Stream":
        """Return what a file of its output says."""
        stream = cls()
        with file.open("rb") as lines:
            for event in entries(lines):
                kind, item = text_at(event, "type"), table(event, "item")
                if kind == "thread.started":
                    stream.thread = stream.thread or text_at(event, "thread_id", 200)
                elif kind == "turn.failed":
                    stream.failure = text_at(table(event, "error"), "message", 1000)
                elif kind.startswith("item.") and (step := _step(item)):
                    stream.steps[text_at(item, "id", 200)] = step
        return stream


def call_of(item: Mapping[str, Any]) -> ToolCall | None:
    """Return the call that an item stands for, as the stream or a session log spells it."""
    id = text_at(item, "id", 200)
    status = STATUSES.get(text_at(item, "status"), "unfinished")
    match text_at(item, "type").replace("_", "").lower():
        case "commandexecution":
            command = _shell_text(item.get("command"))
            # That is its status for a command that it ended when the session did.
            status = "unfinished" if item.get("exit_code") == -1 else status
            return ToolCall(
                id=id,
                name=SHELL,
                input={"cmd": command},
                output=text_at(item, "aggregated_output"),
                status=status,
                command=command,
            )
        case "filechange":
            output = text_at(item, "stdout") + text_at(item, "stderr")
            changes = {"changes": tamed(item.get("changes"))}
            return ToolCall(id=id, name=PATCH, input=changes, output=output, status=status)
        case "mcptoolcall":
            name = f"mcp__{text_at(item, 'server', 200)}__{text_at(item, 'tool', 200)}"
            arguments = tamed(item.get("arguments"))
            output = content_text(table(item, "result")) or text_at(table(item, "error"), "message")
            asked = arguments if isinstance(arguments, dict) else {}
            return ToolCall(id=id, name=name, input=asked, output=output, status=status)
    return None


def _step(item: Mapping[str, Any]) -> Step | None:
    if item.get("type") == "agent_message":
        return Step(role="agent", text=text_at(item, "text"))
    call = call_of(item)
    return Step(role="agent", calls=(call,)) if call else None


def _shell_text(command: object) -> str:
    """Return what the model wrote, without the `bash -c` that the client puts around it."""
    words: Sequence[str] = ()
    if isinstance(command, list):
        words = [str(word) for word in command]
        command = shlex.join(words)
    elif isinstance(command, str):
        try:
            words = shlex.split(command)
        except ValueError:
            words = ()
    text = words[2] if len(words) == 3 and words[1] in ("-c", "-lc") else command
    return text_at({"text": text}, "text")
