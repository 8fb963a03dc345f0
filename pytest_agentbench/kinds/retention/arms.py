"""The kind's built-in arms: Claude Code with no memory, and with three memories and a sham."""

from collections.abc import Mapping
from typing import Any

BASELINE = "no-memory"
MCP_SERVER = "@modelcontextprotocol/server-memory@2026.8.31"

_NOTES = {
    "programs": {"project-notes": "prompts/memory/project-notes.sh"},
    "cli": "project-notes",
    "env": {"PROJECT_NOTES": "{store}/notes.txt"},
    "protocol": "prompts/memory/notes.md",
    "remember": "project-notes add {text}",
    "recall": "project-notes list",
    "steps": {"looked": "project-notes list", "saved": "project-notes add"},
}

_AUTO = {
    "auto": True,
    "remember": "printf -- '- %s\\n' {text} >> {store}/MEMORY.md",
    "recall": "cd {store} && find . -type f -name '*.md' -exec tail -n +1 {} +",
    "steps": {"saved": ["Write {store}", "Edit {store}"]},
}

_MCP = {
    "install": [f"npm install --global --prefix {{tools}} --ignore-scripts {MCP_SERVER}"],
    "mcp_servers": {
        "memory": {
            "command": ["{tools}/bin/mcp-server-memory"],
            # Without this it writes beside its own code, which every trial shares.
            "env": {"MEMORY_FILE_PATH": "{store}/graph.jsonl"},
        }
    },
    "protocol": "prompts/memory/mcp.md",
    "remember": {
        "tool": "mcp__memory__create_entities",
        # The server drops an entity whose name it has, so the name is the whole entry.
        "input": {"entities": [{"name": "{text}", "entityType": "{kind}", "observations": []}]},
    },
    "recall": {"tool": "mcp__memory__read_graph"},
    "steps": {
        "looked": [f"mcp__memory__{tool}" for tool in ("read_graph", "search_nodes", "open_nodes")],
        "saved": ["mcp__memory__create_entities", "mcp__memory__add_observations"],
    },
}

ARMS: Mapping[str, Mapping[str, Any]] = {
    BASELINE: {"extends": "agent-bare"},
    "notes": {"extends": BASELINE, "memory": _NOTES},
    "protocol-only": {"extends": "notes", "memory": {"forgets": True}},
    "auto-memory": {"extends": BASELINE, "memory": _AUTO},
    "mcp-memory": {"extends": BASELINE, "memory": _MCP},
}
