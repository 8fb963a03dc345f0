import json
import signal
import subprocess
import sys
import time
from types import SimpleNamespace

import pytest

from pytest_agentbench.cli import import_progress
from pytest_agentbench.cli.project import cases_in
from pytest_agentbench.cli.project import project as catalog_of
from pytest_agentbench.experiments.arms import resolve_arm
from pytest_agentbench.importers.commits.importer import Activity
from tests.importers.commits.repositories import TAP_OPTIONS, Repository
from tests.project import assert_refused, wait_until, words

HOSTILE = 'Round {{ 1/0 }} [bold]"up"[/oops] \x1b[2J'


@pytest.fixture
def repo(project):
    repository = Repository(project.outside / "cart")
    repository.commit("Begin", {"cart.py": "total = int\n", "tests/always.sh": "true\n"})
    return repository


def contents(folder):
    return {each: each.read_bytes() for each in folder.rglob("*") if each.is_file()}


def test_imported_cases_pass_for_the_reference_and_fail_for_null(project, repo):
    test = "from cart import total\n\ndef test_up():\n    assert total(1.9) == 2\n"
    repo.commit(HOSTILE, {"cart.py": "total = round\n", "tests/test_cart.py": test})
    repo.write({"CLAUDE.md": "Be brief."})
    untouched = contents(repo.folder)
    result = project.cli("import", "commits", repo.folder, "--setup", "")
    assert result.ret == 0, words(result)
    assert contents(repo.folder) == untouched
    assert "[1/50] kept" in words(result) and "\x1b" not in words(result)
    assert "Begin: it is the first commit" in words(result)
    assert result.outlines[-1] == "  pytest cases/cart --arms=no-instructions,todays-instructions"
    project.run("cases/cart", "--arms=reference,null")
    outcomes = {arm: record["outcome"] for (_, arm, _), record in project.records().items()}
    assert outcomes == {"reference": "passed", "null": "failed"}
    with catalog_of(project.root / "cases") as catalog:
        ((experiment, case),) = cases_in(catalog)
        baseline, today = (
            resolve_arm(experiment, case, name, catalog.registry).arm
            for name in ("no-instructions", "todays-instructions")
        )
    assert case.instruction.split("\n")[0] == HOSTILE.replace("\x1b", "\\x1b")
    assert (baseline.files, today.files) == ({}, {"CLAUDE.md": b"Be brief."})


def test_ctrl_c_loses_nothing_and_the_same_command_goes_on(project, repo):
    go, waiting = project.outside / "go", project.outside / "waiting"
    wait = f"touch {waiting}; while [ ! -f {go} ]; do sleep 0.05; done"
    repo.feature("a", test=f"test -f b.c || test ! -f a.c || {{ {wait}; }}; test -f a.c\n")
    repo.commit("Drop the test", {"tests/a.sh": None})
    repo.feature("b")
    experiment = project.write("mine/experiment.toml", "[arms.agent-bare]\n")
    project.write("cases.sha256")
    arguments = ["import", "commits", str(repo.folder), *TAP_OPTIONS, "--out=mine", "--json"]
    arguments += ["--jobs=1", "--sandbox=none"]
    command = [sys.executable, "-m", "pytest_agentbench", *arguments]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        wait_until(lambda: waiting.exists() or process.poll() is not None)
        process.send_signal(signal.SIGINT)
        assert "Stopped with 1 case saved" in process.communicate()[1]
    assert process.returncode == 130
    go.touch()
    result = json.loads(project.cli(*arguments).stdout.str())
    assert len(result["cases"]) == 2
    assert [name.partition("-")[2] for name in result["written"]] == ["add-a"]
    assert {each["reason"] for each in result["dropped"]} == {"no_code", "no_parent"}
    assert result["warnings"][-1].endswith("Renew it: agentbench freeze mine")
    assert experiment.read_text() == "[arms.agent-bare]\n"


@pytest.mark.parametrize(
    ("arguments", "phrase"),
    [
        (["../home"], "git cannot read it: not a git repository"),
        ([".", "--ref", "nope"], "--ref: git knows no commit 'nope'"),
        (["."], "has no test_*.py for pytest to run"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(project, repo, arguments, phrase):
    result = project.cli("import", "commits", repo.folder / arguments[0], *arguments[1:])
    assert_refused(result, phrase, status=2)
    assert not (project.root / "cases").exists()


WRITES_REPORT = "mkdir out; echo '<testsuite><testcase name=\"a\"/></testsuite>' > out/junit.xml"


@pytest.mark.parametrize(
    ("options", "phrases"),
    [
        (
            [*TAP_OPTIONS, "--setup", "echo no such $((40 + 2)); false"],
            ["no such 42", "Say how to install the dependencies with --setup"],
        ),
        (
            ["--test-command", "nosuchrunner", "--test-format", "tap"],
            ["nosuchrunner: command not found", "with --test-command"],
        ),
        (
            ["--test-command", WRITES_REPORT, "--test-report", "reports/*.xml"],
            ["No file matches the report glob 'reports/*.xml'", "found at out/junit.xml."],
        ),
    ],
)
def test_a_recipe_that_fails_on_the_newest_commit_stops_with_the_cause(
    project, repo, options, phrases
):
    repo.commit("An old report", {"old.xml": "<testsuite/>"})
    head = repo.feature("a")
    result = project.cli("import", "commits", repo.folder, *options)
    assert result.ret == 2 and f"does not work at {head[:8]}" in words(result)
    assert all(phrase in words(result) for phrase in phrases), words(result)
    assert not (project.root / "cases/cart/commits.jsonl").exists(), "no commit was tried"


def test_a_quiet_log_says_what_is_running(capsys, monkeypatch):
    monkeypatch.setattr(import_progress, "QUIET_S", 0.01)
    activities = {"0123456789": Activity("setup", time.monotonic())}
    with import_progress.progress(SimpleNamespace(cases=["a"], activities=activities), 5):
        wait_until(lambda: "[1/5] running 01234567 setup (" in capsys.readouterr().err)
