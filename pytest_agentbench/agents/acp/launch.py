"""Furnishing a session's HOME as a client's description says, and starting the client in it."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pytest_agentbench.agents.acp.presets import PLACEHOLDERS, merged
from pytest_agentbench.agents.acp.streams import Talk, talking
from pytest_agentbench.agents.clients import program
from pytest_agentbench.agents.clients.home import install_skills_in, write_in_home
from pytest_agentbench.agents.clients.settings import past_proxies
from pytest_agentbench.agents.protocol import Assignment
from pytest_agentbench.sandboxes.protocol import Finished
from pytest_agentbench.values.acp import AcpClient
from pytest_agentbench.values.arm import McpServer

if TYPE_CHECKING:
    from pytest_agentbench.agents.relay.relay import Relay

_PLACEHOLDER = re.compile(rf"\{{({'|'.join(PLACEHOLDERS)})\}}")


def launch(assignment: Assignment, client: AcpClient, relay: "Relay", talk: Talk) -> Finished:
    """Run the client until `talk` is done with it, or it meets a limit."""
    arm = assignment.arm
    values = {
        "url": relay.url,
        "key": relay.token,
        "model": arm.model or client.model or "",
        "effort": arm.effort or "",
        "home": str(assignment.home),
    }
    settings = client.model_dump(include={"env", "files"})
    if arm.effort and client.effort:
        settings = merged(settings, client.effort.model_dump(include={"env", "files", "args"}))
    settings = _filled({"args": (), **settings, "command": client.command}, values)
    for path, content in settings["files"].items():
        write_in_home(assignment, path, _spelt(content))
    if assignment.system_prompt and client.system_prompt_file:
        write_in_home(assignment, client.system_prompt_file, assignment.system_prompt)
    if client.mcp_file:
        listed = {
            name: {"command": each.command[0], "args": each.command[1:], "env": each.env}
            for name, each in servers_of(assignment).items()
        }
        write_in_home(assignment, client.mcp_file, json.dumps({"mcpServers": listed}))
    if client.skills:
        install_skills_in(assignment, client.skills.folder)
    name, *args = settings["command"]
    found = program.for_session(assignment, name, client.install)
    needed = [program.for_session(assignment, *each) for each in client.needs.items()]
    # The first word may be only the interpreter.
    scripts = [program.Client(Path(word)) for word in args if word in arm.readable]
    readable = [path for each in (found, *needed, *scripts) for path in each.readable]
    command = [str(found.path), *args, *settings["args"]]
    env = {name: _spelt(content) for name, content in settings["env"].items()}
    with talking(talk) as endpoint:
        return assignment.run(
            endpoint.argv(command, [each.path.parent for each in needed]),
            stdin=endpoint.stdin,
            env=env | past_proxies(arm.variables(assignment.conditions.environ)),
            readable=[*readable, *program.servers_programs(assignment)],
            ports=[relay.port, endpoint.port],
        )


def servers_of(assignment: Assignment) -> dict[str, McpServer]:
    """Return the arm's MCP servers, each with the arm's variables, which a client may withhold."""
    variables = assignment.arm.variables(assignment.conditions.environ)
    return {
        name: server.model_copy(update={"env": variables | server.env})
        for name, server in assignment.arm.mcp_servers.items()
    }


def _filled(data: Any, values: Mapping[str, str]) -> Any:
    if isinstance(data, str):
        return _PLACEHOLDER.sub(lambda match: values[match[1]], data)
    if isinstance(data, Mapping):
        return {_filled(key, values): _filled(each, values) for key, each in data.items()}
    return [_filled(each, values) for each in data] if isinstance(data, list | tuple) else data


def _spelt(content: object) -> str:
    return content if isinstance(content, str) else json.dumps(content)
