"""Whole runs of pytest on a user's project."""

import subprocess
import sysconfig
from pathlib import Path

import pytest

from tests.project import assert_refused, words

CASE = """
[repository]
source = "."
commit = "{commit}"
reference = "{reference}"

[setup]
commands = ["mkdir {{tools}}/bin; cp /bin/cat {{tools}}/bin/show", "{setup}"]

[tests]
command = "sh tests/run"
format = "tap"
from_reference = ["tests"]
"""
TEST = '[ "$(show total)" = 2 ] && echo ok 1 total || echo not ok 1 total\n'


def commit(project, files):
    for path, text in files.items():
        project.write(path, text)
    project.git("add", *files)
    project.git("commit", "-m", "A step")
    return subprocess.check_output(
        ["git", "rev-parse", "HEAD"], cwd=project.root, text=True
    ).strip()


@pytest.fixture
def fix(project):
    """Return a function that makes a case of the second of the project's two commits."""
    project.git("init")
    hashes = {"commit": commit(project, {"total": "1\n"})}
    hashes["reference"] = commit(project, {"total": "2\n", "tests/run": TEST})
    project.write("cases/own/experiment.toml")
    project.write("cases/own/fix/instruction.md", "Make it two.\n")

    def fix(setup="true", **others):
        project.write("cases/own/fix/case.toml", CASE.format(setup=setup, **hashes | others))

    return fix


def test_an_agent_gets_the_commit_and_the_setup_and_no_sight_of_what_came_later(
    project, fix, cache
):
    fix()
    look = f"git log --oneline | wc -l; cat; ls; ls {cache}/trees {project.root}/tests 2>/dev/null"
    project.shell_arm("mine", f"{look}; echo 2 | show > total", experiment="cases/own")
    project.run("--arms=mine,reference,null", "--bench-sandbox=bubblewrap")
    outcomes = {key[1]: record["outcome"] for key, record in project.records().items()}
    assert outcomes == {"mine": "passed", "reference": "passed", "null": "failed"}
    (session,) = (a["sessions"][0] for a in project.attempts() if "Make" in answer_of(a))
    assert session["transcript"]["answer"].startswith("1\nMake it two.\n")
    assert session["transcript"]["answer"].endswith("what you have.\ntotal")
    assert [each["path"] for each in session["snapshots"]["workspace"]["changes"]] == ["total"]


def answer_of(attempt):
    return attempt["sessions"][0]["transcript"]["answer"]


def test_no_agent_starts_where_setup_fails_or_its_work_could_not_be_seen(project, fix):
    fix(setup="echo no such package; false")
    project.write("cases/own/quiet/before/a", "a")
    project.write(
        "cases/own/quiet/case.toml",
        'instruction = "Do."\nchecks = [{on = "commands", never_ran = "git push"}]',
    )
    project.shell_arm("mine", "true", experiment="cases/own", logged=True)
    result = project.run("--arms=mine", "--bench-sandbox=none")
    assert project.outcomes() == [("error", "setup_failed"), ("skipped", "unsupported")]
    assert "no such package" in words(result)
    assert project.started() == []


def test_a_commit_that_is_missing_or_that_holds_the_case_is_refused(project, fix):
    fix(commit="0" * 40)
    assert_refused(project.run("--arms=null"), "case.toml: repository: .: there is no commit")
    fix(commit=commit(project, {"cases/own/fix/instruction.md": "Make it two.\n"}))
    refusal = project.cli("grade", "cases/own/fix", "tests")
    assert_refused(refusal, 'Add exclude = ["cases"]', status=2)


def test_self_checks_prove_each_form_of_case_and_expose_one_that_checks_nothing(project, fix):
    fix()
    project.write(
        "cases/own/fix/mutants/behavior_three.patch",
        "--- a/total\n+++ b/total\n@@ -1 +1 @@\n-1\n+3\n",
    )
    cases = {
        "asks": """reference_answer = "It is 1."
            reference_commands = ["cat total"]
            checks = [{on = "answer", contains = "1"}, {on = "commands", ran = "cat"},
                      {on = "skills", loaded = "sums"}, {on = "changes", only = []}]""",
        "forbids": 'checks = [{on = "commands", name = "local", never_ran = "git push"}]',
        "idle": 'checks = [{on = "file", path = "total", contains = "1"}]',
    }
    for name, fields in cases.items():
        project.write(f"cases/own/{name}/before/total", "1\n")
        project.write(f"cases/own/{name}/case.toml", f'instruction = "Do."\n{fields}')
    project.write("cases/own/asks/mutants/answer_two.txt", "It is 2.")
    project.write("cases/own/asks/mutants/changes_tidies.sh", "rm total")
    result = project.pytest("cases", "--bench-selfcheck")
    result.assert_outcomes(passed=9, failed=1)
    assert "idle: Doing nothing should fail" in words(result)


def test_the_real_client_is_judged_on_the_skills_that_it_loads_and_the_commands_that_it_runs(
    project,
):
    for name in ("sums", "poems"):
        project.write(
            f"skills/{name}/SKILL.md", f"---\nname: {name}\ndescription: Use.\n---\nDo.\n"
        )
    project.write(
        "cases/own/experiment.toml",
        '[arms.skilled]\nextends = "agent-bare"\nskill_form = "installed"\n'
        'skills = ["skills/sums", "skills/poems"]',
    )
    project.write("cases/own/a/before/total", "1\n")
    project.write(
        "cases/own/a/case.toml",
        """instruction = "Do."
        reference_commands = ["show total"]
        setup.commands = ["mkdir {tools}/bin; cp /bin/cat {tools}/bin/show"]
        checks = [{on = "skills", loaded = "sums", not_loaded = "poems"},
                  {on = "commands", ran = "show total", never_ran = "git push"}]""",
    )
    result = project.run("--arms=skilled", "--bench-rehearse")
    assert project.outcomes() == [("passed", None)], words(result)


def test_a_later_release_that_is_installed_beside_pytest_is_hidden(project):
    project.git("init")
    project.write("src/click/__init__.py", "# As it was long ago.\n")
    project.git("add", "src")
    project.git("commit", "-m", "Start")
    start = subprocess.check_output(["git", "rev-parse", "HEAD"], text=True).strip()
    case = f"""
        instruction = "Mend it."
        repository = {{ source = ".", commit = "{start}" }}
        setup.commands = ["true"]
        checks = [{{ on = "answer", contains = "pluggy/__init__.py", lacks = "click/__init__.py" }}]
    """
    project.write("cases/old/one/case.toml", case)
    project.write("cases/old/experiment.toml")
    site = Path(sysconfig.get_path("purelib"))
    assert (site / "click/__init__.py").exists()
    project.shell_arm("look", f"find '{site}'/click '{site}'/pluggy; true", experiment="cases/old")
    project.run("--arms=look").assert_outcomes(passed=1)
