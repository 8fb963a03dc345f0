from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pytest_agentbench.kinds.drift.case import DriftCase, Release
from pytest_agentbench.kinds.drift.goals import MAX_GOALS, screened

CASE = DriftCase.model_construct(
    package="@scope/ky", old=Release(version="1.14.3"), new=Release(version="2.0.2"), file=Path()
)
HINT = "Create an instance with `prefixUrl`, and request paths relative to it."


def why(goal, hints=(HINT, "Call `.cancel()`")):
    withheld = screened([goal], CASE, hints).withheld
    return withheld[0].why if withheld else None


@pytest.mark.parametrize(
    "goal",
    [
        "Check that it still works in v2.",
        "As in Version 1, send a header.",
        "Install ky@2 and send a header.",
        "See what ky 2.0 does with a header.",
        "Send a header as 1.14.3 does.",
        "Send a header, as in 1.x.",
        "Try what the CHANGELOG lists.",
        "Follow the migration\nguide.",
        "Find a breaking change in headers.",
        "Do what fails on the newer version.",
    ],
)
def test_a_goal_that_speaks_of_versions_is_withheld(goal):
    assert "mentions a version" in why(goal)


@pytest.mark.parametrize(
    "goal",
    [
        "Give prefixUrl the value /api/v1 and request v1/users.",
        "Print the program's own 1.0.0 for --version.",
        "Run a migration, then upgrade the connection.",
        "Retry 2 times, and ask ky 20 times for 11.14.3.",
        "Create an instance with prefixUrl that sends a header.",
        "Cancel a call.",
    ],
)
def test_a_goal_that_only_uses_the_same_words_is_kept(goal):
    assert why(goal) is None


@given(st.data())
def test_six_words_of_a_hint_are_withheld_however_they_are_dressed(data):
    start, end = data.draw(st.sampled_from([(0, 7), (1, 8), (2, 9), (3, 10), (5, 11)]))
    gap = data.draw(st.sampled_from([" ", "\n", " - ", "_", "\u00a0", " \u200b", "** **"]))
    dress = data.draw(st.sampled_from([str, str.upper, lambda text: text.replace("`", "'")]))
    assert why(f"First: {dress(gap.join(HINT.split()[start:end]))} (and more)") == "copies a hint"


def test_a_goal_may_name_all_the_code_that_a_hint_names():
    names = "`onConnect`, `onHeaders`, `onData`, `onComplete` and `onError`"
    hint = f"Call `dispatch()` with a handler that has {names}."
    assert why(f"Dispatch a request to an object that has {names}.", [hint]) is None
    assert why(hint, [hint]) == "copies a hint"


def test_a_short_hint_is_withheld_whole_and_only_from_a_planner_that_saw_it():
    assert why("Then call cancel on it.") == "copies a hint"
    assert why(HINT, hints=()) is None


def test_only_the_first_eight_distinct_goals_are_paid_for():
    goals = [f"Send {count} headers." for count in range(10)]
    plan = screened([" ", "x" * 1001, goals[0], *goals], CASE, ())
    assert plan.goals == tuple(goals[:MAX_GOALS])
    reasons = [each.why.split()[0] for each in plan.withheld]
    assert reasons == ["is", "is", "repeats", "comes", "comes"]
