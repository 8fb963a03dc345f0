"""A client that a user describes, which is cheap enough for every way of going wrong."""

import json
import socket
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from pytest_agentbench.agents.acp import streams
from pytest_agentbench.agents.acp.presets import completed, presets
from pytest_agentbench.agents.scripted.script import Drop, Hang, Reply, Status, in_turn, use
from pytest_agentbench.errors import ArmBroken, BadInput, Outage, TrialError
from pytest_agentbench.values.acp import AcpClient
from pytest_agentbench.values.case import Solution
from tests.agents.acp.playing import assigned, play
from tests.agents.assignment import write_tree
from tests.project import CHECKOUT

SCRIPT = str(Path(__file__).with_name("toy_client.py"))
SHELL = {"tool": "sh", "exit_status": r"\[(\d+)\]$"}
WORKS = in_turn(use("sh", command="touch made; exit 2"), Reply("Done."))


def toy(quirk="", **changes):
    return {
        "command": [sys.executable, "-S", SCRIPT, quirk],
        "api": "anthropic",
        "model": "claude-haiku-5-5",
        "env": {"URL": "{url}", "KEY": "{key}", "MODEL": "{model}"},
        "shell": SHELL,
        **changes,
    }


def played(tmp_path, script=WORKS, client=None, **settings):
    return play(tmp_path, client or toy(), script, readable=[SCRIPT], **settings)


def test_it_is_given_permission_and_its_work_is_read_and_metered(tmp_path):
    session = played(tmp_path)
    transcript = session.work.transcript
    assert (session.work.ending, transcript.answer) == ("completed", "Done.")
    assert transcript.ran("exit 2") and transcript.calls[0].status == "failed"
    assert (session.assignment.workspace / "made").exists() and session.spend.usage.total == 220
    assert "Welcome" in (session.assignment.logs / "acp.jsonl").read_text()


@pytest.mark.parametrize(
    ("fault", "error"), [(Status(401), ArmBroken), (Status(429), Outage), (Drop(), Outage)]
)
def test_a_failed_call_is_an_error_though_the_client_ends_its_turn(tmp_path, fault, error):
    session = played(tmp_path, in_turn(use("sh", command="true"), fault), replies=["Go on."])
    assert type(session.outcome) is error and len(session.requests) == 2


def test_a_hang_that_the_client_gives_up_on_is_an_outage(tmp_path):
    assert type(played(tmp_path, Hang(), client=toy("impatient")).outcome) is Outage


def test_a_failed_side_call_is_an_outage_only_if_it_stopped_the_work(tmp_path):
    assert type(played(tmp_path, client=toy("compact"), side=Status(429)).outcome) is Outage
    titled = played(tmp_path, Reply("Done."), client=toy("title"), side=Status(429))
    assert (titled.work.ending, len(titled.model.requests)) == ("completed", 2)


def test_a_cost_limit_ends_the_conversation(tmp_path):
    session = played(tmp_path, max_cost_usd=1e-6, replies=["Go on."])
    assert (session.work.ending, len(session.requests)) == ("max_cost", 1)
    assert [step.text for step in session.work.transcript.steps] == ["Do the work.", ""]


def test_a_command_that_kills_the_client_is_judged(tmp_path):
    work = played(tmp_path, use("sh", command="kill -9 $PPID")).work
    assert (work.ending, work.transcript.calls[0].command) == ("malformed", "kill -9 $PPID")


@pytest.mark.long
def test_time_that_runs_out_is_the_agents_in_a_command_and_an_outage_in_a_call(tmp_path):
    work = played(tmp_path, use("sh", command="sleep 999"), timeout=15).work
    assert (work.ending, work.transcript.calls[0].status) == ("timeout", "unfinished")
    assert type(played(tmp_path, Hang(), timeout=15).outcome) is Outage


@pytest.mark.parametrize(
    ("quirk", "said"),
    [
        ("crash", "before it called a model: No settings were found."),
        ("future", "speaks version 9 of the protocol"),
        ("login", "called no model: Log in first."),
        ("garble", "does not follow the protocol"),
        ("idle", "called no model"),
    ],
)
def test_a_client_that_does_no_work_is_an_error(tmp_path, quirk, said):
    error = played(tmp_path, client=toy(quirk)).outcome
    assert error.reason == "client" and said in error.detail


def test_a_client_that_outlives_its_input_is_ended(tmp_path, monkeypatch):
    monkeypatch.setattr(streams, "GRACE_S", 0.1)
    session = played(tmp_path, client=toy("linger"))
    assert session.work.ending == "completed" and not session.assignment.finished[0].timed_out


def test_a_caller_without_the_token_is_not_taken_for_the_client():
    heard = []

    async def talk(reader, writer):
        heard.append(await reader.readline())
        writer.write(b"heard\n")

    with streams.talking(talk) as endpoint:
        address = ("127.0.0.1", endpoint.port)
        with socket.create_connection(address) as other, socket.create_connection(address) as own:
            other.sendall(b"guess program\nother\n")
            own.sendall(f"{endpoint.stdin.strip()} program\nown\n".encode())
            own.recv(10)
    assert heard == [b"own\n"]


def test_a_wrong_description_gives_no_wrong_account_of_commands(tmp_path):
    unknown = played(tmp_path, client=toy(shell={**SHELL, "exit_status": r"status (\d+)"}))
    assert unknown.work.transcript.calls[0].status == "unfinished"
    misnamed = played(tmp_path, client=toy(shell={**SHELL, "tool": "bash"}))
    assert not misnamed.work.transcript.commands_visible


def test_a_rehearsal_names_the_tools_when_the_described_one_is_missing(tmp_path):
    client = toy(shell={**SHELL, "tool": "bash"})
    solution = Solution(script="touch made")
    agent, job = assigned(tmp_path, client, rehearsal=True, solution=solution, readable=[SCRIPT])
    with pytest.raises(TrialError, match="no tool 'bash', only: sh"):
        agent.run(job)


@pytest.mark.parametrize(
    ("programs", "said"),
    [
        ({}, "no `opencode` on PATH. Install it with `npm install -g opencode-ai`"),
        (
            {"opencode": "#!/bin/sh\necho CLI 1.2.30."},
            "version 1.2.30, and 1.19.5 or later is needed",
        ),
        ({"opencode": "#!/bin/sh\necho 1.20.0"}, "no `rg` on PATH. Install it with `apt install"),
    ],
)
def test_a_missing_or_old_client_is_refused(tmp_path, programs, said):
    for file in write_tree(tmp_path / "bin", programs).iterdir():
        file.chmod(0o755)
    agent, job = assigned(tmp_path, "opencode", rehearsal=True)
    with pytest.raises(BadInput, match=said):
        agent.check(job.arm, replace(job.conditions, environ={"PATH": str(tmp_path / "bin")}))


def test_a_change_to_a_preset_keeps_the_rest_of_its_tables():
    change = {".gemini/settings.json": {"tools": {"useRipgrep": False}}}
    client = completed(AcpClient(preset="gemini", files=change), "")
    tools = client.files[".gemini/settings.json"]["tools"]
    assert tools == {"exclude": ["google_web_search", "web_fetch"], "useRipgrep": False}
    assert client.command == presets()["gemini"].command


def test_each_preset_names_the_version_that_the_tests_install():
    pinned = json.loads((CHECKOUT / "tests/clients/package.json").read_text())["dependencies"]
    assert all(pinned[preset.npm] == preset.version for preset in presets().values())


def test_one_key_of_a_presets_inner_table_can_be_changed():
    changes = {"shell": {"tool": "run"}, "skills": {"name": "id"}, "effort": {"args": ["-e"]}}
    client, base = completed(AcpClient(preset="gemini", **changes), ""), presets()["gemini"]
    assert (client.shell.tool, client.shell.exit_status) == ("run", base.shell.exit_status)
    assert (client.skills.name, client.skills.tool) == ("id", base.skills.tool)
    assert (client.effort.args, client.effort.values) == (("-e",), base.effort.values)


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"shell": {"tool": "sh"}}, "client.shell.exit_status: a client needs this"),
        ({"skills": {"tool": "load"}}, "client.skills.folder: a client needs this"),
        ({"effort": {"args": ["-e"]}}, "client.effort.values: a client needs this"),
        (
            {"files": {"a": "{modle}"}},
            "client.files: nothing fills in {modle}. Did you mean {model}",
        ),
        ({"command": ["toy", "{HOME}", "${HOME}"]}, "client.command: nothing fills in {HOME}"),
        ({"command": [""]}, "client.command: a client needs this"),
        ({"files": {"a/b": "", "a": ""}}, "client.files: a cannot be a file and the folder of a/b"),
    ],
)
def test_a_description_that_could_not_work_is_refused(changes, said):
    with pytest.raises(BadInput, match=said):
        completed(AcpClient(**toy(**changes)), "client")
