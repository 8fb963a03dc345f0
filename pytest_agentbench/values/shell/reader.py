"""Reading the shell calls of a session."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from pytest_agentbench.values.shell.command import Command, Unresolved
from pytest_agentbench.values.shell.evidence import CLAUDE_SHELL, Evidence
from pytest_agentbench.values.shell.flow import Flow
from pytest_agentbench.values.shell.ledger import Ledger
from pytest_agentbench.values.shell.parsing import parse
from pytest_agentbench.values.shell.scope import Scope
from pytest_agentbench.values.shell.state import State, World, resolved
from pytest_agentbench.values.shell.syntax import Unreadable

if TYPE_CHECKING:
    from pytest_agentbench.values.transcript import ToolCall

START = "."
"""Stands for the directory in which a session began, where the client did not record it."""

# Claude Code reports status 1 as a success when a call ends in one of these.
_FORGIVEN = re.compile(r"(?<![\w-])(?:[ef]?grep|rg|find|diff|test|\[)(?!\S)")


@dataclass(frozen=True)
class Reading:
    """What one tool call ran."""

    commands: tuple[Command, ...]
    unresolved: tuple[Unresolved, ...]
    """That of its commands, or the call itself if it is unreadable."""
    directory: str | None
    """Where the shell was at the end; None if unknown."""


def read_calls(calls: Iterable[tuple["ToolCall", str | None]]) -> Iterator[Reading]:
    """Read each shell call, given with its subagent, in memory that does not grow with them."""
    root: str | None = None
    places: dict[str | None, str | None] = {}
    for call, subagent in calls:
        if call.command is None:
            continue
        root = root or call.cwd or START
        start = call.cwd or places.get(subagent, places.get(None, root))
        reading = read_call(call, start, subagent)
        end = reading.directory
        # Claude Code alone keeps a `cd`: the main agent's, within the project, in a call that
        # ran to its end and succeeded. Otherwise we do not guess whether it held.
        kept = call.name == CLAUDE_SHELL and call.status == "ok" and subagent is None
        kept = kept and _inside(end, root) and "exit" not in call.command
        places[subagent] = end if kept or end == start else None
        yield reading


def read_call(call: "ToolCall", directory: str | None, subagent: str | None = None) -> Reading:
    """Read one shell call that started in a directory. Any text gives a reading."""
    directory = resolved(START, directory)
    denied = call.status == "denied"
    evidence, ledger = Evidence.of(call), Ledger()
    try:
        if call.name == "PowerShell":
            raise Unreadable("it is PowerShell")
        if "\0" in (text := call.command or ""):
            raise Unreadable("it holds a NUL character")
        scope = Scope(wrapped=call.name == CLAUDE_SHELL)
        ends = Flow(ledger, evidence).run(parse(text), [World(State().moved(directory))], scope)
    except (Unreadable, RecursionError) as fault:
        reason = str(fault) if isinstance(fault, Unreadable) else "it is nested too deep"
        started = False if denied else None
        gap = Unresolved("unreadable", call.command or "", reason, call.id, subagent, started)
        return Reading((), (gap,), directory if denied else None)
    if _status_is_unreliable(call, ledger):
        evidence = replace(evidence, ok=None)
    fitting = [world for world in ends if evidence.ok in (None, world.ok)]
    origin = Command((), None, "denied" if denied else "unknown", None, "", call.id, subagent)
    # If no way fits the status, the shell did something that we do not follow.
    finished = evidence.finished and bool(fitting)
    if not finished:
        fitting = [world._replace(may=_reached(ends)) for world in ends]
    commands = tuple(ledger.commands(fitting, origin, finished=finished))
    places = {world.state.directory for world in fitting} | (set() if finished else {directory})
    end = directory if denied else places.pop() if len(places) == 1 else None
    return Reading(commands, tuple(gap for each in commands for gap in each.unresolved), end)


def _reached(ends: list[World]) -> int:
    bits = 0
    for world in ends:
        bits |= world.may
    return bits


def _status_is_unreliable(call: "ToolCall", ledger: Ledger) -> bool:
    texts = [site.text for site in ledger.sites]
    if any(text.startswith("trap") and "exit" in text for text in texts):
        return True
    forgiving = call.name == CLAUDE_SHELL and call.status == "ok"
    return forgiving and bool(texts) and bool(_FORGIVEN.search(texts[-1]))


def _inside(path: str | None, root: str) -> bool:
    if root == START:
        return path is not None and not f"{path}/".startswith(("/", "../"))
    return path is not None and f"{path}/".startswith(f"{root.rstrip('/')}/")
