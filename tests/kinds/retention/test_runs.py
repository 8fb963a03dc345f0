"""Scenarios as a user runs them."""

import json
import re
import shutil

import pytest

from pytest_agentbench.agents.scripted.script import Reply, Status, in_turn, use
from tests.kinds.retention.scenarios import SHIPPED, as_json, assertion, has, told
from tests.project import assert_refused, words

STEPS = range(1, 6)
STAIRS = as_json(
    sessionCount=5,
    initialPrompt="Build stairs, {{ as typed }}.",
    tasks=[{"sessionNumber": n, "content": f"Add step-{n}."} for n in STEPS],
    disruptions=[told(2, "Use oak.")],
    structuralAssertions=[
        assertion(has(*(f"s{k}" for k in range(1, n + 1))), session=n) for n in STEPS
    ],
)


def step_of(request):
    return int(re.search(r"Add step-(\d)", request.body.decode())[1])


def builder(request):
    name = f"s{step_of(request)}"
    if "Bash" in request.tools:
        return in_turn(use("Bash", command=f"echo {name} > {name}"), Reply("Done."))(request)
    return use(request.tools[0], files=[{"path": name, "content": name}])


@pytest.mark.parametrize("arm", ["api-bare", pytest.param("no-memory", marks=pytest.mark.long)])
def test_an_outage_in_session_five_resumes_there_and_pays_for_nothing_twice(
    project, model, monkeypatch, arm
):
    monkeypatch.setenv("CLAUDE_CODE_MAX_RETRIES", "0")
    project.write("cases/stairs/case.json", STAIRS)
    project.write("cases/experiment.toml", f"[arms.{arm}]\nretries = 0\n")
    down = True
    server = model(lambda asked: Status(529) if down and step_of(asked) == 5 else builder(asked))
    project.run(f"--arms={arm}").assert_outcomes(errors=1)
    paid, before = project.attempts()[0]["sessions"], len(server.requests)
    assert len(paid) == 4

    down = False
    project.pytest("--bench-resume=out").assert_outcomes(passed=1)
    assert {step_of(request) for request in server.requests[before:]} == {5}
    sessions = project.attempts()[0]["sessions"]
    assert sessions[:4] == paid
    record = project.lines()[-1]
    assert record["cost_usd"] == pytest.approx(sum(each["spend"]["cost_usd"] for each in sessions))
    assert record["metrics"]["cost_per_point"] == pytest.approx(record["cost_usd"] / 100)

    for said, session in (("Build stairs, {{ as typed }}.", 1), ("Correction: Use oak.", 2)):
        assert {step_of(r) for r in server.requests if said in r.body.decode()} == {session}


def test_an_imported_scenario_is_called_unchecked_and_runs_and_shows_its_lift(project):
    checks = [assertion(has("oak"), session=n) for n in (1, 2)]
    project.write("cases/stairs/case.json", as_json(sessionCount=2, structuralAssertions=checks))
    project.write("cases/experiment.toml", 'runs = 4\nbaseline = "forgets"\n')
    project.shell_arm("keeps", "echo oak > wood", experiment="cases")
    project.shell_arm("forgets", "echo oak pine | cut -d' ' -f$SESSION > wood", experiment="cases")
    result = project.run("--arms=keeps,forgets")
    result.assert_outcomes(passed=4, failed=4)
    (lift,) = project.json("out/summary.json")["lifts"]
    assert (lift["metric"], lift["question"]) == ("structural_retention", 2)
    assert (lift["difference"], lift["verdict"]) == (0.5, "better")
    assert "stairs is unchecked" in words(result)
    for report in ("report.md", "report.html"):
        text = (project.root / "out" / report).read_text()
        assert all(part in text for part in ("is unchecked", "Retention by session", "Scores by"))


def test_a_null_that_gains_a_session_fails_its_self_check_and_stops_a_run(project):
    file = shutil.copytree(SHIPPED / "rate-limiter", project.root / "cases/null") / "case.toml"
    file.write_text(file.read_text().replace("session_count = 1", "session_count = 2"))
    result = project.pytest("--bench-selfcheck", "-k", "role")
    assert result.ret == 1 and "A null has one session" in words(result)
    assert_refused(project.run("--arms=reference"), "case.toml: role: A null has one session")


def test_the_plan_says_how_many_sessions_a_trial_is_paid_for(project):
    shutil.copytree(SHIPPED, project.root / "cases/retention")
    result = project.pytest("cases/retention", "--arms=no-memory", "--collect-only")
    assert "1 to 7 sessions a trial" in words(result)


def test_the_scaffold_proves_itself_and_grades_a_folder(project):
    assert project.cli("new", "cases/badges", "--kind=retention").ret == 0
    project.pytest("--bench-selfcheck").assert_outcomes(passed=5)
    for layer in ("after/1", "mutants/forgetful/2"):
        shutil.copytree(project.root / "cases/badges" / layer, "work", dirs_exist_ok=True)
    result = project.cli("grade", "cases/badges", "work", "--json")
    verdict = json.loads(result.stdout.str())
    assert (result.ret, verdict["failure_class"]) == (1, "assertions")
    assert verdict["metrics"]["structural_retention"] == 0.5


@pytest.mark.long
def test_all_five_scenarios_rehearse_through_the_real_client(project):
    shutil.copytree(SHIPPED, project.root / "cases/retention")
    result = project.run("cases/retention", "--arms=no-memory", "--runs=1", "--bench-rehearse")
    result.assert_outcomes(passed=5)
    order = [line["case"] for line in project.lines()]
    assert (order[0], order[-1]) == ("rate-limiter", "expense-tracker")
