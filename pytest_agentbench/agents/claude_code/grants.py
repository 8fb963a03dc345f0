"""Which of the client's tools an arm grants."""

import json
from dataclasses import dataclass
from pathlib import Path

from pytest_agentbench.values.arm import Arm
from pytest_agentbench.values.errors import BadInput
from pytest_agentbench.values.loading import read_text

CORE = ("Bash", "Read", "Edit", "Write")
EXTRA = ("Agent", "Skill", "NotebookEdit", "Monitor")
WEB = ("WebFetch", "WebSearch")
SHELLS = ("Bash", "Monitor", "PowerShell")
FORMER_NAMES = {"Task": "Agent"}
ANYTHING = ("", "*)", ":*)", "**)")


def tool_of(rule: str) -> str:
    """Return the tool that a rule such as `Bash(git *)` is about."""
    name = rule.partition("(")[0].strip()
    return FORMER_NAMES.get(name, name)


@dataclass(frozen=True)
class Grants:
    """An arm's tools, as the client's permission rules."""

    rules: tuple[str, ...]
    only: tuple[str, ...] | None
    """The built-in tools that the model is shown; None for the client's own choice."""
    withheld: tuple[str, ...] = ()

    @classmethod
    def of(cls, arm: Arm) -> "Grants":
        """Return what an arm grants. A server's tools are all granted, unless it names some."""
        named = arm.tools or ()
        servers = [
            prefix
            for prefix in (f"mcp__{name}" for name in arm.mcp_servers)
            if not any(rule.startswith(f"{prefix}__") for rule in named)
        ]
        if arm.tools is None:
            # A search runs at the API, so the sandbox alone would not keep the web out.
            web, withheld = (WEB, ()) if arm.network else ((), WEB)
            return cls((*CORE, *EXTRA, *web, *servers), None, withheld)
        built_in = (tool_of(rule) for rule in named if not rule.startswith("mcp__"))
        return cls((*named, *servers), tuple(dict.fromkeys(built_in)))

    @property
    def required(self) -> tuple[str, ...]:
        """The tools without which the client is not the arm that was asked for."""
        return CORE if self.only is None else self.only

    def offers(self, tool: str) -> bool:
        """Whether any use of a tool is granted."""
        return any(tool_of(rule) == tool for rule in self.rules)

    def outright(self, tool: str) -> bool:
        """Whether every use of a tool is granted."""
        return any(_covers(rule, tool_of(tool)) for rule in self.rules)

    def arguments(self) -> list[str]:
        """Return the client's flags."""
        flags = [f"--allowedTools={rule}" for rule in self.rules]
        flags += [f"--disallowedTools={tool}" for tool in self.withheld]
        return flags if self.only is None else [*flags, f"--tools={','.join(self.only)}"]


def held_back(workspace: Path) -> Grants:
    """Return the rules by which a workspace's own settings keep tools from a headless agent."""
    try:
        permissions = json.loads(read_text(workspace / ".claude" / "settings.json"))["permissions"]
        rules = [*permissions.get("ask", ()), *permissions.get("deny", ())]
    except (BadInput, ValueError, LookupError, TypeError, AttributeError, RecursionError):
        rules = []
    return Grants(tuple(rule for rule in rules if isinstance(rule, str)), None)


def _covers(rule: str, tool: str) -> bool:
    if rule.startswith("mcp__"):
        return f"{tool}__".startswith(f"{rule.removesuffix('__*')}__")
    return tool_of(rule) == tool and rule.partition("(")[2] in ANYTHING
