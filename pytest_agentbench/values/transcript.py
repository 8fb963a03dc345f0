"""What an agent said and did, in one form for every client."""

from typing import Literal

from pydantic import JsonValue

from pytest_agentbench.values.value import Value


class ToolCall(Value):
    """One use of a tool, with its result."""

    id: str
    name: str
    input: dict[str, JsonValue] = {}
    output: str = ""
    status: Literal["ok", "failed", "denied", "unfinished"] = "unfinished"
    command: str | None = None
    """The shell text, if this tool is the client's shell."""
    cwd: str | None = None
    """The directory in which it started, where the client recorded that."""


class Step(Value):
    """One message."""

    role: Literal["system", "user", "agent"]
    text: str = ""
    calls: tuple[ToolCall, ...] = ()
    subagent: str | None = None
    """The id of the call that started the subagent it belongs to; None for the main agent."""


class Transcript(Value):
    """The steps of a session, subagents included, in the order in which they happened."""

    steps: tuple[Step, ...] = ()
    answer: str = ""
    """What the agent said last."""

    @property
    def calls(self) -> tuple[ToolCall, ...]:
        """Every tool call."""
        return tuple(call for step in self.steps for call in step.calls)
