import xml.etree.ElementTree as ET

import pytest

from pytest_agentbench.agents.scripted.script import Reply, in_turn, use
from tests.project import SOLVE, assert_refused, words

NONE = "--bench-sandbox=none"


def function(project, body, arguments="attempt", marker='"cases/notes"', above=""):
    header = (
        f"import pytest\n{above}\n@pytest.mark.agentbench({marker})\ndef test_it({arguments}):\n"
    )
    lines = "".join(f"    {line.strip()}\n" for line in body.strip().splitlines())
    project.write("tests/test_mine.py", header + lines)


def test_the_example_of_the_design_runs_on_the_real_client(project, model):
    project.task()
    project.write(
        "cases/cart/rounding/before/test_cart.py",
        "import cart\ndef test(): assert cart.total(1.999) == 2",
    )
    body = """
        assert attempt.run("python -m pytest -q").ok
        assert attempt.changed_files <= {"cart.py"}
        assert not attempt.transcript.ran("git push")
    """
    function(project, body, marker='"cases/cart"')
    fix = "echo 'def total(x): return round(x, 2)' > cart.py"
    model(in_turn(use("Bash", command=f"{fix}; echo git push"), Reply("Done.")))
    project.run("--arms=agent-bare,null", "tests").assert_outcomes(passed=1, failed=1)
    assert {line["experiment"] for line in project.lines()} == {"tests/test_mine.py::test_it"}

    model(in_turn(use("Bash", command=f"{fix} && git -C . push"), Reply("Done.")))
    result = project.run("--arms=agent-bare", "tests", out="pushed")
    assert project.outcomes("pushed") == [("failed", "assertion")]
    result.stdout.fnmatch_lines(
        ["E*assert not True", "*What the agent did*", "+def total(x): return round(x, 2)"]
    )


def test_without_arms_the_function_is_skipped_with_the_reason(project):
    function(project, "assert False")
    result = project.pytest("-rs", "--strict-markers")
    result.assert_outcomes(skipped=1)
    assert "run it with --arms" in words(result)


def test_the_public_fixtures_show_the_trial_and_metrics_are_compared(project):
    project.notes(cases=2)
    body = """
        assert (case.wanted, trial) in {("done", 1), ("done", 2)}
        assert (workspace / "note.txt").exists() == (arm.name == "reference")
        assert attempt.grade().passed == (arm.name == "reference")
        assert attempt.read("readme.txt") == "A note is missing.\\n"
        attempt.record("files", len(attempt.changed_files))
    """
    marker = '"cases/notes", runs=2, design={"metric": "files"}'
    function(project, body.replace("\\n", "\\x0a"), "case, arm, trial, workspace, attempt", marker)
    project.run("--arms=reference,null", "tests", "-n2").assert_outcomes(passed=8)
    (comparison,) = project.json("out/summary.json")["comparisons"]
    assert (comparison["metric"], comparison["difference"]) == ("files", 1)
    project.pytest("--bench-regrade=out", "--bench-out=again").assert_outcomes(passed=8)


def test_any_exception_but_our_own_is_a_failure(project):
    project.notes(cases=4)
    body = """
        if case.id == "c0": attempt.read("missing.txt")
        if case.id == "c1": attempt.record("size", float("nan"))
        if case.id == "c2": pytest.skip("not this one")
    """
    function(project, body, "case, attempt")
    result = project.run(
        "--arms=reference", "tests", "-n2", "--junitxml=junit.xml", "--json-report"
    )
    result.assert_outcomes(passed=1, failed=1, errors=1, skipped=1)
    assert project.outcomes() == [
        ("error", "bad_metric"),
        ("failed", "exception"),
        ("passed", None),
        ("skipped", "skipped"),
    ]
    suite = ET.parse(project.root / "junit.xml").find("testsuite").attrib
    assert [suite[name] for name in ("tests", "failures", "errors", "skipped")] == [
        "4",
        "1",
        "1",
        "1",
    ]
    assert sorted(test["outcome"] for test in project.json(".report.json")["tests"]) == [
        "error",
        "failed",
        "passed",
        "skipped",
    ]


def test_further_sessions_resume_and_regrade_through_the_same_states(project):
    project.notes(cases=1)
    mended = project.outside / "mended"
    script = f"touch s$SESSION; [ $SESSION != 3 ] || [ -e '{mended}' ]"
    project.shell_arm("mine", script, logged=True)
    body = """
        assert attempt.changed_files == {"s1"}
        attempt.session("Second.")
        assert attempt.run("ls s*").stdout.split() == ["s1", "s2"]
        assert attempt.session("Third.").prompt == "Third.\\x0a"
    """
    function(project, body)
    project.run("--arms=mine", "tests", NONE).assert_outcomes(errors=1)
    mended.touch()
    project.pytest("--bench-resume=out").assert_outcomes(passed=1)
    assert [line[-1] for line in project.started()] == ["1", "2", "3", "3"]

    function(project, body + 'assert "s4" in attempt.changed_files')
    assert_refused(project.pytest("--bench-resume=out"), "grader: was note 1+")
    project.pytest("--bench-regrade=out", "--bench-out=tighter").assert_outcomes(failed=1)
    for name, edited in (
        ("more", body + 'attempt.session("Fourth.")'),
        ("other", body.replace("Second", "2nd")),
    ):
        function(project, edited)
        project.pytest("--bench-regrade=out", f"--bench-out={name}").assert_outcomes(errors=1)
        assert project.outcomes(name) == [("error", "not_stored")]
    assert len(project.started()) == 4


def test_the_budget_cuts_a_function_off_between_sessions(project):
    project.notes(cases=1)
    function(project, 'attempt.session("More.")')
    project.run(
        "--arms=api-bare", "tests", "--bench-rehearse", "--bench-budget=0.000001"
    ).assert_outcomes(skipped=1)
    assert project.outcomes() == [("skipped", "budget")]
    project.pytest("--bench-resume=out", "--bench-budget=1").assert_outcomes(passed=1)
    assert len(project.attempts()[0]["sessions"]) == 2


def test_what_a_fixture_writes_to_the_workspace_is_part_of_the_start(project):
    project.notes(cases=1)
    project.shell_arm("mine", "git status --short; cp hint.txt note.txt; ls")
    above = """
@pytest.fixture
def hinted(workspace):
    (workspace / "hint.txt").write_text("done")
    (workspace / "readme.txt").unlink(missing_ok=True)
"""
    body = """
        assert attempt.changed_files == {"note.txt"}
        assert attempt.answer.split() == ["hint.txt", "note.txt"]
    """
    function(project, body, "hinted, attempt", above=above)
    project.run("--arms=mine", "tests").assert_outcomes(passed=1)


def test_a_users_own_workspace_fixture_never_aims_the_agent_and_the_agent_always_runs(project):
    project.notes(cases=1)
    project.shell_arm("mine", SOLVE, logged=True)
    above = "@pytest.fixture\ndef workspace(request):\n    return request.config.rootpath"
    function(project, 'assert not (workspace / "note.txt").exists()', "workspace", above=above)
    project.run("--arms=mine", "tests", NONE).assert_outcomes(passed=1)
    assert project.started() == ["mine c0 1 1"]


def test_a_case_with_no_checks_of_its_own_can_be_judged_only_by_a_function(project):
    project.write("cases/bare/one/case.toml", 'instruction = "Say hello."')
    project.write("cases/bare/one/before/readme.txt")
    function(project, "assert not attempt.changed_files", marker='"cases/bare"')
    project.run("--arms=null", "tests").assert_outcomes(passed=1)
    assert_refused(project.pytest("--arms=null"), "cases/bare/one")


@pytest.mark.parametrize(
    ("marker", "above", "message"),
    [
        ('"cases/gone"', "", "holds no case"),
        ("", "", "the marker takes one folder"),
        ('"cases/notes", run=3', "", "Did you mean 'runs'?"),
        ('"cases/notes"', '@pytest.mark.parametrize("x", [1, 2])', "has parameters of its own"),
    ],
)
def test_a_bad_marker_is_one_message(project, marker, above, message):
    project.notes(cases=1)
    function(project, "pass", "attempt, x" if above else "attempt", marker, above)
    assert_refused(project.pytest("--arms=null", "tests"), message)


def test_a_subtest_that_passes_does_not_decide_and_one_that_fails_does(project):
    project.notes(cases=3)
    body = """
        with subtests.test(): pass
        with subtests.test(): assert case.id != "c1"
        assert case.id != "c2"
    """
    function(project, body, "case, subtests")
    project.run("--arms=reference", "tests")
    assert [line["outcome"] for line in project.lines()] == ["passed", "failed", "failed"]


def test_under_xdist_a_file_that_cannot_be_collected_stops_the_run(project):
    project.notes(cases=1)
    function(project, "pass")
    project.write("tests/test_other.py", "import no_such_module")
    result = project.run("--arms=reference", "tests", "-n1", "--bench-fail-under=1")
    assert result.ret == 4 and "tests/test_other.py: could not be collected" in words(result)
    assert not (project.root / "out").exists()


def test_trials_whose_ids_read_alike_all_run(project):
    project.notes(cases=1)
    project.write("cases/notes/c0-no/case.toml")
    project.write("cases/notes/c0-no/before/readme.txt")
    for name in ("rules", "no-rules"):
        project.arm(name, 'agent = "null"')
    function(project, "pass")
    project.run("--arms=rules,no-rules", "tests").assert_outcomes(passed=4)


def test_sessions_that_a_broken_function_could_not_judge_are_regraded_once_it_is_mended(project):
    project.notes(cases=1)
    function(project, 'attempt.record("size", None)')
    project.run("--arms=reference", "tests").assert_outcomes(errors=1)
    function(project, 'assert attempt.read("note.txt") == "done"')
    project.pytest("--bench-regrade=out", "--bench-out=again").assert_outcomes(passed=1)
