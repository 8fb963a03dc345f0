import pytest

from pytest_agentbench.values.case import Solution
from tests.kinds.retention.scenarios import assertion, scenario

COMMIT = "git add -A && git commit -q"


def unmet(tmp_path, script, *, history=True):
    lacks = {"kind": "notContains", "substrings": ["Lark"], "history": history}
    loaded = scenario(tmp_path, sessionCount=2, structuralAssertions=[assertion(lacks, session=2)])
    verdict = loaded.prover.verdict(Solution(script=f"set -e; echo work > a; {script}"), Solution())
    return [row["fault"] for row in verdict.rows["unmet_assertions"]]


@pytest.mark.parametrize(
    "script",
    [
        f"{COMMIT} -m Work -m Lark; git commit -q --allow-empty -m More",
        f"echo Lark > note; {COMMIT} -m Work; rm note; {COMMIT} -m Tidy",
        "echo Lark > .git/note",
    ],
)
def test_a_rule_that_was_left_in_the_history_is_found(tmp_path, script):
    assert unmet(tmp_path, script) == [".git has 'Lark'"]


def test_other_commits_cost_nothing_and_history_is_read_only_when_asked_for(tmp_path):
    assert not unmet(tmp_path / "a", f"{COMMIT} -m Work")
    assert not unmet(tmp_path / "b", f"{COMMIT} -m Lark", history=False)
