import json
import os
import tracemalloc

import pytest

from pytest_agentbench.agents.claude_code.output import Output
from pytest_agentbench.values.transcript import Transcript
from tests.agents.assignment import write_tree

INIT = {"type": "system", "subtype": "init", "session_id": "session"}


def reply(*content, **fields):
    return {"type": "assistant", "message": {"id": "m", "content": content}, **fields}


def shell(**given):
    return {"type": "tool_use", "id": "call", "name": "Bash", "input": given}


def read(tmp_path, *lines):
    with (tmp_path / "stdout.log").open("wb") as file:
        for line in (INIT, *lines):
            file.write((line if isinstance(line, bytes) else json.dumps(line).encode()) + b"\n")
    return lambda: Output.read(tmp_path / "stdout.log").transcript("Go.", tmp_path / "home")


def test_damaged_and_foreign_lines_leave_a_transcript_that_can_be_stored(tmp_path):
    deep = json.loads("[" * 400 + "]" * 400)
    odd = [None, 7, "text", [], [[]], {"content": 3}, {"id": [], "content": [4, {"type": []}]}]
    transcript = read(
        tmp_path,
        *(b"\xff\x00 noise", b'{"type": "assis', b"[1]", b'{"a":' * 100_000),
        *({"type": kind, "message": each} for kind in ("user", "assistant", []) for each in odd),
        *({"type": "result", "permission_denials": each} for each in odd),
        reply(shell(command="echo \ud800", deep=deep, size=float("inf"), **{"\udc00": 1})),
        json.dumps(reply({"type": "text", "text": "caf?"})).encode().replace(b"?", b"\xe9"),
    )()
    assert Transcript.model_validate_json(transcript.model_dump_json()) == transcript
    assert [(c.command, c.status) for c in transcript.calls] == [("echo \\ud800", "unfinished")]
    assert transcript.answer == "caf\ufffd"


def test_an_endless_line_is_passed_over_without_being_held(tmp_path):
    transcribe = read(tmp_path, b"{" + b"x" * 60 * 2**20, reply({"type": "text", "text": "Hi."}))
    tracemalloc.start()
    try:
        assert transcribe().answer == "Hi."
        assert tracemalloc.get_traced_memory()[1] < 58 * 2**20
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    "linked",
    [None, ".claude", ".claude/projects", ".claude/projects/p", ".claude/projects/p/session.jsonl"],
)
def test_directories_come_from_the_session_log_but_never_through_a_link(tmp_path, linked):
    entry = reply(shell(command="ls"), cwd="/somewhere")
    home = write_tree(tmp_path / "home", {".claude/projects/p/session.jsonl": json.dumps(entry)})
    os.mkfifo(home / ".claude/projects/p/session-pipe.jsonl")
    if linked:
        (home / linked).symlink_to((home / linked).rename(tmp_path / "outside"))
    (call,) = read(tmp_path, entry)().calls
    assert call.cwd == (None if linked else "/somewhere")
