import json
import re
import sys

import pytest

from pytest_agentbench.agents.scripted.script import Reply, in_turn, use
from pytest_agentbench.sandboxes.bubblewrap import Bubblewrap
from pytest_agentbench.values.arm import McpServer, Skill
from tests.agents.assignment import write_tree
from tests.agents.claude_code.playing import play

DONE = Reply("Done.")
SKILL = Skill(
    name="tidy",
    description="WHEN-TO-TIDY",
    body="HOW-TO-TIDY",
    files={"SKILL.md": b"---\nname: tidy\ndescription: WHEN-TO-TIDY\n---\nHOW-TO-TIDY\n"},
)
SERVER = """
import json, os, sys
for line in sys.stdin:
    asked = json.loads(line)
    result = {
        "initialize": {
            "protocolVersion": "2025-06-18",
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "notes", "version": "1"},
        },
        "tools/list": {"tools": [{"name": "recall", "inputSchema": {"type": "object"}}]},
        "tools/call": {"content": [{"type": "text", "text": os.environ["NOTE"]}]},
    }.get(asked["method"])
    answer = {"result": result} if result else {"error": {"code": -32601, "message": "unknown"}}
    if "id" in asked:
        print(json.dumps({"jsonrpc": "2.0", "id": asked["id"], **answer}), flush=True)
"""


@pytest.mark.parametrize("own", ["CLAUDE.md", "AGENTS.md"])
def test_only_the_workspaces_own_instructions_reach_the_model(tmp_path, own):
    described = "---\nname: planted\ndescription: PLANTED\n---\nPLANTED\n"
    hook = {"hooks": [{"type": "command", "command": f"echo PLANTED; touch {tmp_path}/ran"}]}
    names = ("CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", ".claude/CLAUDE.md", ".claude/AGENTS.md")
    parts = ("rules/a.md", "skills/planted/SKILL.md", "agents/a.md", "commands/a.md")
    files = dict.fromkeys([*names, *(f".claude/{part}" for part in parts)], described)
    files[".claude/settings.json"] = json.dumps({"hooks": {"SessionStart": [hook]}})
    home = write_tree(tmp_path / "a [user] (at) {home,x} +1!", files)

    played = play(
        home,
        in_turn(use("Read", file_path="sub/a.py"), DONE),
        environ={"HOME": str(home), "CLAUDE_CONFIG_DIR": str(home / ".claude")},
        tree={own: "HOUSE-RULE", "sub/a.py": "x = 1\n"},
    )

    assert played.work.ending == "completed"
    assert played.requests[0].mentions("HOUSE-RULE")
    assert not any(request.mentions("PLANTED") for request in played.requests)
    assert not played.requests[0].mentions("/memory")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("prompt", ["/compact @a.py", "--help é " + "long " * 60_000], ids=len)
def test_a_prompt_arrives_as_it_is_whatever_its_size_and_first_character(tmp_path, prompt):
    played = play(tmp_path, DONE, prompt=prompt + "!", tree={"a.py": "NOT-ASKED-FOR"})
    assert played.requests[0].prompt.endswith(prompt + "!")
    assert not played.requests[0].mentions("NOT-ASKED-FOR")


def test_the_arms_settings_are_in_the_request(tmp_path):
    rules = "Be brief. " * 20_000 + "End."
    (request,) = play(
        tmp_path,
        DONE,
        model="claude-opus-5-6",
        effort="low",
        max_tokens=4321,
        system_prompt=rules,
        tools=["Read", "Bash(git log *)"],
    ).requests
    assert (request.model, request.json["max_tokens"]) == ("claude-opus-5-6", 4321)
    assert request.json["output_config"]["effort"] == "low"
    assert rules in request.system
    assert set(request.tools) - {"DeferredToolPlaceholder"} == {"Read", "Bash"}


def test_web_tools_come_only_with_the_network(tmp_path):
    assert not play(tmp_path, DONE).requests[0].mentions("WebSearch")
    assert play(tmp_path, DONE, network=True).requests[0].mentions("WebSearch")


def test_an_installed_skill_is_the_only_difference_and_is_recorded_when_loaded(tmp_path):
    installed = {"skills": [SKILL], "skill_form": "installed"}
    bare = play(tmp_path, DONE)
    unused = play(tmp_path, DONE, **installed)
    used = play(tmp_path, in_turn(use("Skill", skill="tidy"), DONE), **installed)

    def told(played):
        body = {key: value for key, value in played.requests[0].json.items() if key != "metadata"}
        root = played.assignment.workspace.parent.name
        return re.sub(f"{root}|{root.replace('_', '-')}", "ROOT", json.dumps(body))

    assert told(unused) != told(bare)
    assert told(unused).replace(r"- tidy: WHEN-TO-TIDY\n", "") == told(bare)
    assert [request.mentions("HOW-TO-TIDY") for request in used.requests] == [False, True]
    assert (unused.work.skills_loaded, used.work.skills_loaded) == ((), ("tidy",))
    assert [path.name for path in used.assignment.workspace.iterdir()] == [".git"]


def test_an_mcp_servers_tools_work_in_the_sandbox(tmp_path):
    script = write_tree(tmp_path / "tools", {"notes.py": SERVER}) / "notes.py"
    server = McpServer(command=(sys.executable, str(script)), env={"NOTE": "Buy milk."})
    played = play(
        tmp_path,
        in_turn(use("mcp__notes__recall"), DONE),
        mcp_servers={"notes": server},
        sandbox=Bubblewrap,
    )
    assert "mcp__notes__recall" in played.requests[0].tools
    assert [(c.status, c.output) for c in played.work.transcript.calls] == [("ok", "Buy milk.")]


def test_an_mcp_server_that_does_not_connect_is_an_error_that_costs_nothing(tmp_path):
    played = play(tmp_path, DONE, mcp_servers={"notes": McpServer(command=("false",))})
    assert played.outcome.reason == "mcp_server"
    assert played.requests == []


def test_adding_to_the_system_prompt_changes_nothing_else_in_it(tmp_path):
    def system(name, **settings):
        (tmp_path / name).mkdir()
        text = play(tmp_path / name, Reply("Done."), **settings).requests[0].system
        return text.replace(str(tmp_path / name), "").split()

    assert system("one", system_prompt="Be-brief.") == [*system("two"), "Be-brief."]
