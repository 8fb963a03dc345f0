import shlex
from dataclasses import replace

import pytest

from pytest_agentbench.agents.scripted.script import Drop, Status, at_first, use
from pytest_agentbench.values.spend import Usage
from tests.project import SOLVE, assert_refused, words

PRICES = '[prices."claude-sonnet-5-6"]\ninput = 10\noutput = 50\n'
TEN_CENTS = Usage(input_tokens=5000, output_tokens=1000)


def solver(request):
    reply = use(request.tools[0], files=[{"path": "note.txt", "content": "done"}])
    return replace(reply, usage=TEN_CENTS)


def test_a_budget_holds_across_workers_and_a_resume_with_more_finishes_the_run(project, model):
    project.notes(cases=8, settings=f"runs = 3\n{PRICES}")
    server = model(solver)
    result = project.run("--arms=api-bare", "--bench-budget=1", "-n4")
    paid = len(server.requests)
    assert 10 <= paid <= 13, "at most one session in flight on each other worker"
    assert project.outcomes() == [("passed", None)] * paid + [("skipped", "budget")] * (24 - paid)
    assert project.json("out/summary.json")["complete"] is False

    project.pytest("--bench-resume=out")
    assert len(server.requests) == paid, "the budget is the whole run's"

    (command,) = (
        line for line in result.outlines if "--bench-resume" in line and "--bench-budget" in line
    )
    project.pytest(*shlex.split(command)[1:], "-n0").assert_outcomes(
        passed=24 - paid, deselected=paid
    )
    assert len(server.requests) == 24
    assert sum(record["cost_usd"] for record in project.records().values()) == pytest.approx(2.4)


def test_what_an_errored_try_cost_is_kept_marked_partial_and_counted(project, model):
    project.notes(cases=2, settings=PRICES)
    project.arm("api-bare", "retries = 0")
    cut_off = replace(use("any"), usage=Usage(input_tokens=10_000))
    model(at_first([Drop(during=cut_off)], solver))
    project.run("--arms=api-bare", "--bench-budget=0.05").assert_outcomes(errors=1, skipped=1)
    assert [(line["cost_usd"], line["cost_partial"]) for line in project.lines()] == [
        (0.1, True),
        (None, False),
    ]
    project.pytest("--bench-resume=out", "--bench-budget=1").assert_outcomes(passed=2)
    assert [record["cost_usd"] for record in project.records().values()] == [0.2, 0.1]


def test_a_budget_is_refused_for_a_model_with_no_price(project, model):
    project.notes(cases=1)
    server = model(solver)
    result = project.run("--arms=api-bare", "--bench-model=home-made", "--bench-budget=1")
    assert_refused(result, "home-made has no known price", '[prices."home-made"]')
    assert not server.requests


def test_the_plan_estimates_from_an_earlier_run_and_collect_only_spends_nothing(
    project, model, monkeypatch
):
    project.notes(cases=2, settings=PRICES)
    server = model(solver)
    assert "Estimated cost: unknown" in words(project.pytest("--arms=api-bare"))
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    monkeypatch.delenv("ANTHROPIC_BASE_URL")
    result = project.pytest("--arms=api-bare,null", "--runs=5", "--collect-only", "-n2")
    assert result.ret == 0
    assert "Estimated cost: $1.00" in words(result) and "ANTHROPIC_API_KEY" in words(result)
    assert len(server.requests) == 2 and len(list((project.root / "runs").iterdir())) == 1


def test_an_arm_whose_first_trials_all_error_stops(project):
    project.notes(cases=6)
    project.shell_arm("broken", "exit 1")
    project.shell_arm("flaky", f"[ $CASE = c0 ] && {SOLVE}")
    project.run("--arms=broken,flaky").assert_outcomes(passed=1, errors=3 + 5, skipped=3)


def test_a_subscribers_used_up_quota_stops_the_run_resumably(project, model, monkeypatch):
    project.notes(cases=2)
    headers = {"anthropic-ratelimit-unified-status": "rejected"}
    server = model(Status(429, "You have reached your usage limit.", headers=headers))
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    monkeypatch.setenv("CLAUDE_CODE_OAUTH_TOKEN", "dummy-subscriber-token")
    result = project.run("--arms=agent-bare,reference")
    result.assert_outcomes(errors=1, skipped=3)
    assert server.requests[0].headers["authorization"] == "Bearer dummy-subscriber-token"
    assert "4 trials left to run or retry" in words(result)
