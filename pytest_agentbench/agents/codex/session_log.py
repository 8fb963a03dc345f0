"""The client's session logs, one for each agent.

They hold what its output leaves out: subagents, directories, the scripts that call the tools,
and the calls that it turned down.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import Any, Literal
from urllib.parse import unquote

from pydantic import JsonValue

from pytest_agentbench.agents.clients.home import MAX_BYTES, MAX_LOGS, logs
from pytest_agentbench.agents.clients.lines import content_text, entries, tamed, text_at
from pytest_agentbench.agents.codex.launch import OWN_FOLDER
from pytest_agentbench.agents.codex.stream import PATCH, SHELL, call_of
from pytest_agentbench.agents.relay.api import count, table
from pytest_agentbench.agents.relay.parts import parsed
from pytest_agentbench.values.transcript import Step, ToolCall

SCRIPT = "exec"
"""The tool that runs JavaScript, from which most models call all the other tools."""
CALLS = ("function_call", "custom_tool_call")
FAILED = re.compile(r"Script (failed|terminated)|unsupported |failed to parse |[\w.]+ failed")
REJECTED = re.compile(r'exec_command failed: CreateProcess \{ message: "Rejected')
SKILL = re.compile(r"<skill>\s*<name>(.*?)</name>")


@dataclass
class Log:
    """What one agent did."""

    thread: str = ""
    steps: dict[str, tuple[float, Step]] = field(default_factory=dict)
    """By id, each with the time at which it began."""
    turns: int = 0
    spawned: dict[str, str] = field(default_factory=dict)
    """The id of the call that started each subagent, by that agent's thread."""
    skills: set[str] = field(default_factory=set)
    """The skills that the client loaded by itself, because the prompt named them."""
    _inherited: int = 0
    _now: float = 0
    _is_over: bool = False

    def since(self, earlier: "Log") -> "Log":
        """Return what has been added to an earlier state of this log."""
        steps = {id: step for id, step in self.steps.items() if id not in earlier.steps}
        return replace(self, steps=steps, turns=max(0, self.turns - earlier.turns))

    def take(self, entry: Mapping[str, Any]) -> None:
        """Note the log's next entry."""
        kind, payload = entry.get("type"), table(entry, "payload")
        if kind == "session_meta" and not self.thread:
            self.thread = text_at(payload, "id", 200)
            self._inherited = count(payload, "subagent_history_start_ordinal")
        # A subagent's log begins with a copy of its parent's.
        if count(entry, "ordinal") < self._inherited:
            return
        self._now = _seconds(text_at(entry, "timestamp")) or self._now
        if kind == "token_usage_record":
            self.turns += 1
        elif kind == "response_item":
            self._take_exchange(payload)
        elif payload.get("type") in ("task_started", "task_complete", "turn_aborted"):
            self._is_over = payload["type"] != "task_started"
        elif payload.get("type") == "item_completed":
            began = count(payload, "started_at_ms") / 1000 or self._now
            self._take_item(table(payload, "item"), began)

    def _take_exchange(self, item: Mapping[str, Any]) -> None:
        kind, id = text_at(item, "type"), text_at(item, "call_id", 200)
        if kind in CALLS:
            self._put(_asked(item), self._now)
        elif kind.removesuffix("_output") in CALLS and (call := self._call(id)):
            output = content_text({"content": item.get("output")})
            # A call that the client reported in full is not known any better from its text.
            if call.status == "unfinished" or call.name == SCRIPT:
                update = {"output": output, "status": _status(call.name, output)}
                self._put(call.model_copy(update=update), self._now)
        elif item.get("role") == "user" and (skill := SKILL.match(content_text(item))):
            self.skills.add(skill[1])

    def _take_item(self, item: Mapping[str, Any], began: float) -> None:
        id = text_at(item, "id", 200)
        if call := call_of(item):
            asked = self._call(id)
            cwd = unquote(text_at(item, "cwd", 4096).removeprefix("file://")) or None
            given = {**call.input, **(asked.input if asked else {})}
            # On its way out the client kills what still runs, and may log that as a failure.
            status = "unfinished" if self._is_over and call.status == "failed" else call.status
            self._put(call.model_copy(update={"input": given, "cwd": cwd, "status": status}), began)
        elif item.get("type") == "AgentMessage":
            self.steps[id] = (began, Step(role="agent", text=content_text(item)))
        elif item.get("type") == "SubAgentActivity" and item.get("kind") == "started":
            self.spawned[text_at(item, "agent_thread_id")] = id
        elif item.get("tool") == "spawn_agent":
            threads = item.get("receiver_thread_ids")
            self.spawned |= dict.fromkeys(
                map(str, threads if isinstance(threads, list) else ()), id
            )

    def _call(self, id: str) -> ToolCall | None:
        return next(iter(self.steps[id][1].calls), None) if id in self.steps else None

    def _put(self, call: ToolCall, now: float) -> None:
        began = self.steps[call.id][0] if call.id in self.steps else now
        self.steps[call.id] = (began, Step(role="agent", calls=(call,)))


def read_logs(home: Path) -> list[Log]:
    """Return the logs in a session's HOME, whatever the agent has done to them."""
    found, left = [], MAX_BYTES
    for file in islice(logs(home, "rollout-", (OWN_FOLDER, "sessions")), MAX_LOGS):
        found.append(log := Log())
        for entry in entries(file, left):
            log.take(entry)
        left -= file.tell()
    return found


def _asked(item: Mapping[str, Any]) -> ToolCall:
    name = text_at(item, "name", 200)
    if (namespace := text_at(item, "namespace", 200)).startswith("mcp__"):
        name = f"{namespace.removesuffix('__')}__{name}"
    spelt = text_at(item, "arguments") or text_at(item, "input")
    arguments = tamed(parsed(spelt.encode())) if "arguments" in item else None
    given: dict[str, JsonValue] = {"input": spelt}
    if isinstance(arguments, dict) and (arguments or spelt == "{}"):
        given = arguments
    command = text_at(given, "cmd") if name == SHELL else ""
    return ToolCall(
        id=text_at(item, "call_id", 200), name=name, input=given, command=command or None
    )


def _status(name: str, output: str) -> Literal["ok", "failed", "denied", "unfinished"]:
    """Return a call's status from the text that the model was given for it."""
    failed = FAILED.match(output)
    if failed and REJECTED.search(output):
        return "denied"
    if name == SHELL:  # One that ran to its end is reported as an item.
        return "unfinished" if "Process running with session ID" in output else "failed"
    return "failed" if failed or name == PATCH else "ok"


def _seconds(timestamp: str) -> float | None:
    try:
        return datetime.fromisoformat(timestamp).timestamp()
    except (ValueError, OverflowError):
        return None
