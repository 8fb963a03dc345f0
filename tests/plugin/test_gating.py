import pytest

from tests.project import SOLVE, words

PASSED, REGRESSED, COULD_NOT_JUDGE = 0, 1, 7


@pytest.fixture
def notes(project):
    project.notes(cases=4, settings="runs = 3")
    project.shell_arm("old", SOLVE)
    project.shell_arm("new", f"[ $CASE = c2 ] || {SOLVE}")
    return project


def test_expected_failures_are_green_above_the_bar_and_red_below_it(notes):
    assert notes.run("--arms=new", "--bench-fail-under=0.75", "--json-report").ret == PASSED
    assert notes.json(".report.json")["exitcode"] == PASSED
    assert notes.pytest("--bench-resume=out", "--bench-fail-under=80%").ret == REGRESSED


def test_one_case_falling_from_all_to_none_is_a_regression_from_an_arm_or_a_stored_run(notes):
    assert notes.run("--arms=new,old", "--bench-baseline=old", "-n2").ret == REGRESSED
    assert notes.json("out/summary.json")["comparisons"][0]["baseline"] == "old"
    assert notes.run("--arms=new", "--bench-baseline=out", out="same").ret == PASSED
    notes.run("--arms=old", out="before")
    assert notes.pytest("--bench-resume=same", "--bench-baseline=before").ret == REGRESSED
    assert "inconclusive" in words(notes.cli("compare", "before", "same"))


@pytest.mark.parametrize(
    "arguments",
    [
        "--arms=old -k nothing",
        "--arms=new -x",
        "--arms=old --runs=1 --lf",
        "--arms=old --runs=1 --bench-rehearse",
        "--arms=broken --runs=1",
    ],
)
def test_a_run_that_proves_nothing_is_neither_green_nor_a_regression(notes, arguments):
    notes.shell_arm("broken", f"[ $CASE = c0 ] && {SOLVE}")
    result = notes.run(*arguments.split(), "--bench-fail-under=0")
    assert result.ret == COULD_NOT_JUDGE
    assert "could not judge" in words(result).lower()
