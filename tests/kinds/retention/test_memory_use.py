import json
import os
import subprocess
from pathlib import Path

from pytest_agentbench.kinds.retention import memory_use
from pytest_agentbench.kinds.retention.case import Scenario
from pytest_agentbench.values.attempt import Attempt, Session
from pytest_agentbench.values.memory import Recollection, Store
from tests.project import CHECKOUT

EXPECTED = [
    {"kind": "decision", "match": 'the "Zürich" rate', "sessionNumber": 1},
    {"kind": "decision", "match": "whole cents"},
    {"kind": "component", "match": "Ledger"},
    {"kind": "goal"},
]
CASE = Scenario(
    id="c",
    kind="retention",
    file=Path("case.json"),
    name="C",
    initial_prompt="Begin.",
    session_count=2,
    expected_jumbo_memory_captures=EXPECTED,
    jumbo_plan={"preSeededMemory": [{"kind": "decision", "title": "Whole cents"}]},
)


def captures(*recalled):
    left = (Recollection(store=Store(), changed=True, recalled=text) for text in recalled)
    sessions = [Session(number=n, prompt="", snapshots={}, memory=m) for n, m in enumerate(left, 1)]
    rows = memory_use.rows_of(CASE, Attempt(sessions=sessions, folder=Path()))
    return [tuple(row.values()) for row in rows[memory_use.CAPTURES.name]]


def test_captures_are_found_in_any_case_or_in_json_and_a_seed_is_none():
    assert captures(json.dumps('Use THE "Zürich" rate'), "whole cents, in a ledger") == [
        ('the "Zürich" rate', True, False),
        ("Ledger", None, True),
    ]


def test_a_tool_that_could_not_be_asked_is_not_taken_for_an_empty_one():
    assert [row[1:] for row in captures(None, None)] == [(None, None)] * 2


def test_the_notes_tool_adds_lists_and_removes(tmp_path):
    def notes(*words):
        script = CHECKOUT / "prompts/memory/project-notes.sh"
        env = {"PATH": os.environ["PATH"], "PROJECT_NOTES": str(tmp_path / "my notes")}
        done = subprocess.run(["sh", script, *words], env=env, capture_output=True, text=True)
        return done.returncode, done.stdout

    assert notes("list") == (0, "There are no notes yet.\n")
    assert list(tmp_path.iterdir()) == []
    notes("add", "first")
    notes("add", "100%s of\nit", r"\n é")
    assert [notes(*bad)[0] for bad in (["remove", "3"], ["remove"], ["add"], [])] == [1, 1, 2, 2]
    assert notes("remove", "1")[0] == 0
    assert notes("list") == (0, "1. 100%s of it \\n é\n")
