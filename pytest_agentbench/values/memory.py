"""Memory: a tool that carries something from one session of a trial to the next."""

import re
import shlex
from collections.abc import Callable, Mapping
from typing import Any, Self

from pydantic import JsonValue, model_validator

from pytest_agentbench.values.snapshot import Change, FileName
from pytest_agentbench.values.value import Value

# Not after a `$`, where the braces are the shell's.
_PLACEHOLDER = re.compile(r"(?<!\$)\{(\w+)\}")
_MCP_TOOL = re.compile(r"mcp__([\w-]+?)__([\w.-]+)")


class Entry(Value):
    """One thing that memory holds before the first session."""

    kind: str = "note"
    """What sort of thing it is, such as `decision` or `invariant`."""
    title: str = ""
    text: str


class Seed(Value):
    """What a case hands to a memory tool. An arm with no memory never sees it."""

    entries: tuple[Entry, ...] = ()
    """Pre-seeded memory, in a form that any tool can take."""
    extras: dict[str, JsonValue] = {}
    """Fields meant for one tool, kept whole under the names that the case gave them."""


class Action(Value):
    """One use of a memory tool: a shell command, or a call to one of its MCP servers."""

    run: str | None = None
    """A shell command. A placeholder in it becomes one quoted word."""
    tool: str | None = None
    """An MCP tool, as `mcp__SERVER__TOOL`."""
    input: dict[str, JsonValue] = {}
    """That tool's arguments."""

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if (self.run is None) == (self.tool is None) or (self.input and not self.tool):
            raise ValueError("give a shell command, or a table with a `tool` and its `input`")
        if self.tool is not None and not _MCP_TOOL.fullmatch(self.tool):
            raise ValueError(f"{self.tool!r} must be spelt mcp__SERVER__TOOL")
        return self

    @property
    def target(self) -> tuple[str, str] | None:
        """The server that it calls, and the tool's name there."""
        match = _MCP_TOOL.fullmatch(self.tool or "")
        return (match[1], match[2]) if match else None

    def given(self, values: Mapping[str, str]) -> "Action":
        """Return it with these placeholders filled."""
        run = self.run and filled(self.run, values, shlex.quote)
        return self.model_copy(update={"run": run, "input": _filled_json(self.input, values)})

    def storing(self, entry: Entry, places: Mapping[str, str]) -> "Action":
        """Return it as it stores one entry. An entry with no title goes by its first words."""
        title, text = entry.title or " ".join(entry.text.split()[:10]), entry.text
        # A title may be the very decision, so it is never dropped.
        if entry.title not in text and not self.takes("title"):
            text = f"{entry.title}: {text}"
        return self.given({**places, "kind": entry.kind, "title": title, "text": text})

    def takes(self, placeholder: str) -> bool:
        """Whether it has a placeholder."""
        return self.given({placeholder: ""}) != self


class Store(Value):
    """A tool's files at one moment, by their path in the trial's folder."""

    files: tuple[Change, ...] = ()
    folders: tuple[FileName, ...] = ()
    overflow: str | None = None
    """Which limit they passed, if they did; then these are not all of them."""


class Recollection(Value):
    """What became of memory in one session."""

    store: Store
    changed: bool
    """Whether the session left other files in the store than it found."""
    recalled: str | None = None
    """What the tool's `recall` showed afterwards; None if it could not be asked."""
    fault: str | None = None
    """Why it could not."""
    followed: dict[str, bool | None] = {}
    """Whether the agent took each step of the protocol; None where that cannot be seen."""


def filled(text: str, values: Mapping[str, str], spell: Callable[[str], str] = str) -> str:
    """Return a text with each `{name}` that has a value replaced. Other braces stay."""
    return _PLACEHOLDER.sub(lambda m: spell(values[m[1]]) if m[1] in values else m[0], text)


def _filled_json(data: Any, values: Mapping[str, str]) -> Any:
    if isinstance(data, dict):
        return {key: _filled_json(each, values) for key, each in data.items()}
    if isinstance(data, list):
        return [_filled_json(each, values) for each in data]
    return filled(data, values) if isinstance(data, str) else data
