import hashlib
import json
import xml.etree.ElementTree as ET

import pytest

from tests.project import SOLVE, assert_refused, words


def test_a_failure_shows_the_check_its_detail_and_the_diff_but_no_traceback(project):
    project.task()
    project.write("cases/cart/experiment.toml")
    project.shell_arm("mine", "sed -i s/100/10/g cart.py", experiment="cases/cart")
    result = project.run("--arms=mine")
    result.stdout.fnmatch_lines(
        [
            "*_ trial[[]rounding-mine-1] _*",
            "behavior: *",
            "*test_rounds_up*",
            "+    return int(x * 10) / 10",
        ]
    )
    assert "pytest_agentbench/" not in result.stdout.str()


@pytest.mark.parametrize("workers", ["-n0", "-n2"])
def test_all_four_outcomes_agree_in_terminal_records_junit_and_json(project, workers):
    project.notes(cases=1)
    project.shell_arm("crashes", "echo out of memory >&2; exit 3")
    project.arm("rope", 'agent = "rope"')
    result = project.run(
        "--arms=reference,null,crashes,rope", workers, "--junitxml=junit.xml", "--json-report"
    )
    result.assert_outcomes(passed=1, failed=1, errors=1, skipped=1)
    expected = {
        "reference": ("passed", None, 0, []),
        "null": ("failed", "note", 0, ["failure"]),
        "crashes": ("error", None, None, ["error"]),
        "rope": ("skipped", None, None, ["skipped"]),
    }
    junit = {}
    for test in ET.parse(project.root / "junit.xml").iter("testcase"):
        properties = {each.get("name"): each.get("value") for each in test.iter("property")}
        junit[properties["arm"]] = properties, [e.tag for e in test if e.tag != "properties"]
    report = {test["metadata"]["arm"]: test for test in project.json(".report.json")["tests"]}
    for arm, (outcome, failure_class, cost, tags) in expected.items():
        fields = {"case": "c0", "trial": 1, "failure_class": failure_class, "cost_usd": cost}
        assert project.records()["c0", arm, 1].items() >= {**fields, "outcome": outcome}.items()
        assert report[arm]["outcome"] == outcome
        assert report[arm]["metadata"].items() >= fields.items()
        properties, found = junit[arm]
        assert found == tags
        assert [properties[name] for name in fields] == [
            "c0", "1", failure_class or "", "" if cost is None else "0.0"
        ]  # fmt: skip
    assert "exited with status 3. out of memory" in words(result)
    rates = {row["arm"]: row["rate"] for row in project.json("out/summary.json")["arms"]}
    assert rates == {"reference": 1, "null": 0, "crashes": None, "rope": None}


def test_a_broken_grader_is_an_error_and_a_resume_grades_without_the_agent(project):
    project.notes(cases=1)
    project.shell_arm("mine", SOLVE, logged=True)
    broken = project.write("cases/notes/grader-is-broken")
    project.run("--arms=mine", "--bench-sandbox=none").assert_outcomes(errors=1)
    assert project.outcomes() == [("error", "grader_failed")]
    broken.unlink()
    project.pytest("--bench-resume=out").assert_outcomes(passed=1)
    assert [line["outcome"] for line in project.lines()] == ["error", "passed"]
    assert project.started() == ["mine c0 1 1"]


@pytest.mark.parametrize("sandbox", ["bubblewrap", "none"])
def test_at_its_timeout_an_agent_is_judged_on_what_it_left_and_its_child_writes_no_more(
    project, sandbox
):
    project.notes(cases=1)
    late = "setsid sh -c 'while :; do echo x >> beats; sleep 0.01; done' &"
    project.shell_arm("mine", f"{SOLVE}; {late} sleep 600", "timeout = 2")
    result = project.run("--arms=mine", "--bench-keep", f"--bench-sandbox={sandbox}")
    result.assert_outcomes(passed=1)
    assert project.lines()[0]["ending"] == "timeout"
    (beats,) = (project.outside / "tmpdir").rglob("beats")
    stored, _ = project.attempts()[0]["sessions"][0]["snapshots"]["workspace"]["changes"]
    assert stored["after"]["digest"] == hashlib.sha256(beats.read_bytes()).hexdigest()


def test_a_users_fixture_that_breaks_or_skips_is_never_the_agents_failure(project):
    project.notes(cases=2)
    project.write(
        "cases/conftest.py",
        """
        import pytest

        @pytest.fixture(autouse=True)
        def database(request):
            if "c0" in request.node.name:
                pytest.skip("no database")
            raise OSError("the database is down")
        """,
    )
    project.run("--arms=reference").assert_outcomes(errors=1, skipped=1)
    assert project.outcomes() == [("error", "setup_failed"), ("skipped", "skipped")]


def test_a_dead_worker_is_an_error_for_its_trial_alone(project):
    project.notes(cases=4)
    project.write(
        "cases/conftest.py",
        """
        import os, pytest

        @pytest.fixture(autouse=True)
        def die(request):
            if "c1" in request.node.name:
                os.kill(os.getpid(), 9)
        """,
    )
    result = project.run("--arms=reference", "-n2", "--junitxml=junit.xml", "--json-report")
    result.assert_outcomes(passed=3, errors=1)
    assert project.records()["c1", "reference", 1]["reason"] == "worker_died"
    (lost,) = ET.parse(project.root / "junit.xml").iterfind(".//testcase[error]")
    assert lost.find(".//property[@name='case']").get("value") == "c1"
    tests = project.json(".report.json")["tests"]
    assert [each["metadata"]["case"] for each in tests if each["outcome"] == "error"] == ["c1"]


def test_a_case_edited_while_the_run_goes_on_stops_it(project):
    project.notes(cases=3)
    project.shell_arm("mine", f"{SOLVE}; echo x >> '{project.root}/cases/notes/c0/case.toml'")
    project.run("--arms=mine", "--bench-sandbox=none")
    assert project.outcomes() == [("error", "case_changed"), *[("skipped", "run_halted")] * 2]


def test_a_folder_that_holds_a_run_is_refused_and_kept(project):
    project.notes(cases=1)
    project.run("--arms=reference")
    before = project.lines()
    assert_refused(project.run("--arms=null"), "already holds a run", "--bench-resume")
    assert project.lines() == before


def test_a_run_goes_under_runs_and_records_what_it_was_made_with(project):
    project.notes(cases=1)
    project.git("init")
    project.git("commit", "--allow-empty", "-m", "Start")
    project.pytest("--arms=reference")
    (folder,) = (project.root / "runs").iterdir()
    plan = json.loads((folder / "run.json").read_text())
    assert (plan["format"], plan["argv"], len(plan["git_commit"])) == (1, ["--arms=reference"], 40)
    assert plan["sandbox"] == "bubblewrap"
    assert "case c0: before/readme.txt" in plan["experiments"][0]["inputs"]
    assert {"summary.json", "report.md", "report.html"} <= {each.name for each in folder.iterdir()}


def test_workspaces_are_removed_unless_they_are_to_be_kept(project):
    project.notes(cases=1)
    project.run("--arms=reference")
    assert not list((project.outside / "tmpdir").rglob("note.txt"))
    result = project.run("--arms=reference", "--bench-keep", out="kept")
    (note,) = (project.outside / "tmpdir").rglob("note.txt")
    assert str(note.parent) in result.stdout.str()


def test_a_log_gets_the_plan_first_and_plain_progress_lines(project):
    project.notes(cases=2)
    result = project.run("--arms=reference,null", "--runs=2", "-n2")
    result.stdout.fnmatch_lines(
        [
            "Plan: 8 trials, sandbox bubblewrap",
            "notes: 2 cases × 2 arms × 2 trials",
            "  null (baseline): null",
            "agentbench: 8 done, 0 running, 0 left",
        ]
    )
    assert "\x1b" not in result.stdout.str()
