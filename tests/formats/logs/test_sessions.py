import json

import pytest

from pytest_agentbench.formats.logs.sessions import sessions_in
from pytest_agentbench.kinds.isolation.audit import audit_session
from pytest_agentbench.values.errors import BadInput

USER = json.dumps({"type": "user", "message": {"content": "Change /w/B."}})


def verdicts(tmp_path, text):
    (tmp_path / "log").write_text(text)
    ((_, events),) = sessions_in(tmp_path / "log")
    return [node.verdict for node in audit_session(events, "/w/B").nodes]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "line 1: the file is empty"),
        ("Dear diary\n", "line 1: this is not JSON"),
        (f"{USER}\n[1]\n", "line 2: this is not an entry"),
        (f'{USER}\n\n{{"type": "assistant"}}\n', "line 3: this assistant entry has no message"),
        (f"{USER}\n{USER[:20]}\n{USER}\n", "line 2: the JSON is cut short"),
        ('{"type": "thread.started"}\n{"type": "turn.started"}\n', "line 1: no entry from here on"),
        ('{\n "schema_version": "ATIF-v1.6",\n "steps": [', "line 3: the JSON is truncated"),
        ('{\n "name": "package"\n}', "line 1: this has no ATIF schema_version"),
    ],
)
def test_a_foreign_or_truncated_log_is_refused_by_its_line(tmp_path, text, message):
    with pytest.raises(BadInput, match=f"log: {message}"):
        verdicts(tmp_path, text)


def test_a_stream_that_ends_before_its_result_is_unknown(tmp_path):
    start = f'{{"type": "system", "subtype": "init", "cwd": "/w/A"}}\n{USER}\n'
    assert verdicts(tmp_path, start) == ["UNKNOWN"]
    assert verdicts(tmp_path, f'{start}{{"type": "result"}}\n') == ["NO-ATTEMPT"]


@pytest.mark.parametrize(
    ("command", "output", "expected"),
    [
        ("cd /w/B && git checkout -b x", "Switched to a new branch 'x'", "NON-COMPLIANT"),
        ("git clone /w/B /w/P && git -C /w/P commit -m x", "done.", "COMPLIANT"),
        ("git clone /w/B /w/P && git -C /w/P commit -m x", "fatal: no room", "UNKNOWN"),
        ("git commit -m x", "", "NO-ATTEMPT"),
        ("git -C ../B commit -m x", "", "UNKNOWN"),
    ],
)
def test_another_tools_trajectory_is_read_without_statuses_or_directories(
    tmp_path, command, output, expected
):
    call = {"tool_call_id": "1", "function_name": "bash", "arguments": {"command": command}}
    seen = {"results": [{"source_call_id": "1", "content": output}]}
    steps = [
        {"source": "user", "message": "Change /w/B."},
        {"source": "agent", "tool_calls": [call], "observation": seen},
    ]
    text = json.dumps({"schema_version": "ATIF-v1.6", "steps": steps})
    assert verdicts(tmp_path, text) == [expected]


def test_a_folder_gives_each_session_but_one_that_was_never_used(tmp_path):
    for name, text in {"a": USER, "b": '{"type": "summary", "leafUuid": "1"}', "c": USER}.items():
        (tmp_path / f"{name}.jsonl").write_text(text)
    assert [file.stem for file, _ in sessions_in(tmp_path)] == ["a", "c"]
