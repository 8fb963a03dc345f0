"""Runs the agent, on the real SDK, against a scripted model."""

from dataclasses import dataclass, replace

from pytest_agentbench.agents.anthropic_api.agent import AnthropicApi
from pytest_agentbench.agents.protocol import Assignment
from pytest_agentbench.agents.scripted.messages import MessagesRequest, ScriptedMessages
from pytest_agentbench.agents.scripted.script import Reply, use
from pytest_agentbench.values.attempt import Work
from tests.agents.assignment import build_assignment

KEY = "dummy-key-of-the-user"


@dataclass
class Asked:
    work: Work
    request: MessagesRequest


def assigned(tmp_path, tree=None, **settings) -> Assignment:
    settings.setdefault("environ", {"ANTHROPIC_API_KEY": KEY})
    return build_assignment(tmp_path, agent="anthropic-api", tree=tree, **settings)


def aimed(assignment: Assignment, url: str) -> Assignment:
    return replace(assignment, arm=assignment.arm.model_copy(update={"base_url": url}))


def ask(assignment: Assignment, move) -> Asked:
    with ScriptedMessages(move) as model:
        work = AnthropicApi().run(aimed(assignment, model.url))
    (request,) = model.requests
    return Asked(work, request)


def submit(files=None, **rest) -> Reply:
    listed = [{"path": path, "content": text} for path, text in (files or {}).items()]
    return use("submit", files=listed, **rest)


def files_of(folder) -> dict[str, bytes]:
    return {
        str(file.relative_to(folder)): file.read_bytes()
        for file in folder.rglob("*")
        if file.is_file() and ".git" not in file.relative_to(folder).parts
    }
