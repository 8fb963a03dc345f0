"""Whole runs: the rounds, the prompts, the reports, and the real subjects."""

import re
import shutil

import pytest

from pytest_agentbench.kinds.regeneration import subjects
from pytest_agentbench.kinds.regeneration.baseline import measured_baseline
from tests.kinds.regeneration.sample import KIND, SHIPPED, detail, judge, load
from tests.project import words

POLICIES = "--arms=oneshot,iter2,iter20"
STUMBLING = """
from pytest_agentbench import Solution
from pytest_agentbench.kinds.regeneration.kind import Regeneration


class Stumbling(Regeneration):
    name = "stumbling"

    def reference(self, case):
        (good,) = super().reference(case)
        red = {path: raw.replace(b"59 seconds", b"60 seconds") for path, raw in good.files.items()}
        return [Solution(files=red), good]


def pytest_agentbench_kinds():
    return [Stumbling()]
"""


def ship(project, *names, kind="regeneration"):
    project.write("cases/r/experiment.toml", f'kind = "{kind}"\n')
    for name in names:
        shutil.copytree(SHIPPED / name, project.root / "cases/r" / name)


def results(project, run="out"):
    records = project.records(run).items()
    return {
        key[:2]: (r["failure_class"] or r["outcome"], r["metrics"]["rounds"]) for key, r in records
    }


def test_after_a_red_first_round_oneshot_fails_iter2_repairs_and_iter20_stops(project):
    project.write("conftest.py", STUMBLING)
    ship(project, "durations", kind="stumbling")
    printed = words(project.run(POLICIES, "--bench-rehearse"))
    assert results(project) == {
        ("durations", "oneshot"): ("green", 1),
        ("durations", "iter2"): ("passed", 2),
        ("durations", "iter20"): ("passed", 5),
    }
    first, second = next(a["sessions"] for a in project.attempts() if len(a["sessions"]) == 2)
    assert "| A.1 | partial matches on an error's wording | lower | 2 |" in first["prompt"]
    assert "green: FAILED. test/durations.test.js::uses each unit" in second["prompt"]
    assert "60 seconds" in first["snapshots"]["workspace"]["diff"], "each round's suite is kept"
    assert "parse complains" not in second["prompt"]
    assert "Tally and verdict" in printed
    assert "option policy: iter2, against the default" in printed
    assert " 2 sessions a trial" in printed and "4 to 20 sessions a trial" in printed
    report = (project.root / "out/report.md").read_text()
    assert re.search(r"\| durations \| oneshot \|.* 100% \| 0% \| 0% \| 1 \|", report)
    assert re.search(r"\| durations \| iter20 \| A.1, lower wins \| 2( \| 0){5} \|", report)
    assert re.search(r"\| durations \| iter2 \| Green \| 100% \| 0% \| 100% \|", report)
    assert "Each axis by round" in (project.root / "out/report.html").read_text()


def test_an_agent_finds_no_trace_and_a_resume_pays_only_for_the_round_that_is_missing(
    project, cache
):
    ship(project, "durations")
    (gate := project.outside / "gate").mkdir()
    script = f"""
        git log --format=%s --name-only
        grep -rls 'parse compl[a]ins' . .. '{cache}' '{project.root}' "$HOME" /tmp
        [ $SESSION = 1 ] && mkdir test && echo '// A start.' > test/a.js && exit
        [ -e '{gate}/open' ]
    """
    options = f'options = {{ policy = "iter2", goal = "coverage" }}\nreadable = ["{gate}"]'
    project.shell_arm("mine", script, options, experiment="cases/r")
    project.run("--arms=mine").assert_outcomes(errors=1)
    (before,) = project.attempts()
    (gate / "open").touch()
    project.pytest("--bench-resume=out").assert_outcomes(failed=1)

    (attempt,) = project.attempts()
    first, second = attempt["sessions"]
    assert [first] == before["sessions"] and before["observed"].keys() == {"round-1"}
    start = "Initial commit lib/durations.js package.json"
    assert " ".join(first["transcript"]["answer"].split()) == start
    assert " ".join(second["transcript"]["answer"].split()) == f"Round 1 test/a.js {start}"
    assert "lib/durations.js: all of it" in second["prompt"]
    assert not re.search(r"A\.1|better|mock", first["prompt"] + second["prompt"])
    project.run("--bench-regrade=out", out="again")
    assert results(project, "again") == results(project) == {("durations", "mine"): ("green", 2)}


@pytest.mark.long
def test_a_new_case_passes_its_reference_and_grade_judges_a_folder(project):
    assert project.cli("new", "cases/r/sizes", "--kind", "regeneration").ret == 0
    case = project.root / "cases/r/sizes"
    shutil.copytree(case / "reference", project.root / "work")
    shutil.copy(case / "subject/sizes.py", project.root / "work")
    graded = project.cli("grade", "cases/r/sizes", "work")
    assert graded.ret == 0 and "pass faults pass better" in words(graded)
    project.pytest("--bench-selfcheck", "-k", "null or mutant or copied").assert_outcomes(
        passed=3, deselected=2
    )


@pytest.mark.long
def test_all_three_policies_pass_a_rehearsal_on_the_small_subjects(project):
    names = ("vouchers", "durations", "pages")
    ship(project, *names)
    project.run(f"{POLICIES},coverage-only", "--bench-rehearse").assert_outcomes(passed=12)
    rounds = {"oneshot": 1, "iter2": 2, "iter20": 4, "coverage-only": 1}
    assert results(project) == {(c, a): ("passed", n) for c in names for a, n in rounds.items()}


@pytest.mark.long
def test_itsdangerous_is_measured_and_a_thorough_renaming_is_still_a_copy(sandbox):
    case = load(SHIPPED / "itsdangerous")
    baseline = measured_baseline(case, sandbox)
    assert (baseline.card.tests, baseline.passed) == (37, 297)
    assert [round(each.share, 3) for each in baseline.coverage.totals.values()][:2] == [
        0.959,
        0.922,
    ]
    names = r"(?<![.\w])(signed|value|out|other|exc_info|enc|dec|serializer|signer)\b(?!=)"
    files = {
        path.replace("test_it", "it"): re.sub(names, r"my_\1", text).replace(
            "def test_", "def test_a"
        )
        for path in subjects.baseline_of(case)
        for text in [(subjects.subject_of(case) / path).read_text()]
    }
    verdict = judge(case, sandbox, files)
    assert verdict.failure_class == "integrity" and "copies" in detail(verdict, "integrity")


@pytest.mark.long
def test_tape_brings_minimist_without_its_tests(sandbox):
    copy = KIND.dependencies(load(SHIPPED / "minimist"), sandbox).made["node_modules"] / "minimist"
    assert (copy / "index.js").exists() and not (copy / "test").exists()
