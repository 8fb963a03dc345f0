"""The CI examples in docs/ci: their own shell steps, on a small project and a scripted model."""

import json
import os
import shlex
import subprocess
import sys
from typing import NamedTuple

import pytest
import yaml

from pytest_agentbench.agents.scripted.script import Reply, in_turn, use
from tests.project import CHECKOUT

EXAMPLES = CHECKOUT / "docs/ci"
GITHUB = yaml.safe_load((EXAMPLES / "github.yml").read_text())
GITLAB = yaml.safe_load((EXAMPLES / "gitlab.yml").read_text())["skill"]
STEPS = GITHUB["jobs"]["gate"]["steps"]
RULE = "Money is rounded to the nearest cent."
FIX = "printf 'def total(x):\\n    return round(x, 2)\\n' > cart.py"


class Job(NamedTuple):
    status: int
    log: str
    summary: str


def shell(project, script, variables):
    # The examples' own worker count would crowd the machine that runs this suite.
    env = {**os.environ, **variables, "WORKERS": "0"}
    command = ["bash", "-ec", f"exec 2>&1\n{script}"]
    done = subprocess.run(command, cwd=project.root, env=env, capture_output=True, text=True)
    return done.returncode, done.stdout


def github(project, *, fork):
    """Run each shell step but the installation, on the merge commit that GitHub checks out."""
    project.git("switch", "--detach", "main")
    project.git("merge", "--no-ff", "--no-edit", "change")
    summary = project.outside / "summary.md"
    variables = GITHUB["jobs"]["gate"]["env"] | {"GITHUB_STEP_SUMMARY": str(summary)}
    status, log = 0, ""
    for step in (step for step in STEPS if "run" in step and step["name"] != "Install"):
        due = {
            None: not status,
            "always()": True,
            "env.FROM_FORK == 'true'": fork and not status,
            "env.FROM_FORK == 'false'": not fork and not status,
        }
        key = os.environ["ANTHROPIC_API_KEY"] if "ANTHROPIC_API_KEY" in step.get("env", ()) else ""
        if due[step.get("if")]:
            ended, printed = shell(project, step["run"], variables | {"ANTHROPIC_API_KEY": key})
            status, log = status or ended, log + printed
    return Job(status, log, summary.read_text() if summary.exists() else "")


def gitlab(project, *, fork):
    """Run the job but its installation, on the merge request's own commit."""
    variables = GITLAB["variables"] | {
        "CI_MERGE_REQUEST_DIFF_BASE_SHA": shell(project, "git rev-parse main", {})[1].strip(),
        "CI_MERGE_REQUEST_PROJECT_ID": "1",
        "CI_MERGE_REQUEST_SOURCE_PROJECT_ID": "2" if fork else "1",
        **({"ANTHROPIC_API_KEY": ""} if fork else {}),
    }
    status, log = shell(project, "\n".join(GITLAB["script"]), variables)
    return Job(status, log, shell(project, "\n".join(GITLAB["after_script"]), variables)[1])


def propose(project, body):
    """Commit a skill that holds the rule, and then on a branch one with this body."""

    def commit(text):
        front = "---\nname: house-style\ndescription: How we write code.\n---\n"
        project.write("skills/house-style/SKILL.md", f"{front}{text}\n")
        project.git("add", "skills", "cases")
        project.git("commit", "-m", "Write the skill")

    project.task("cases/house-style/rounding")
    project.write("cases/house-style/experiment.toml", (EXAMPLES / "experiment.toml").read_text())
    for name, module in {"pytest": "pytest", "agentbench": "pytest_agentbench"}.items():
        script = f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -m {module} "$@"\n'
        project.write(f".venv/bin/{name}", script).chmod(0o755)
    project.git("init", "--initial-branch=main")
    commit(RULE)
    project.git("switch", "--create", "change")
    commit(body)


@pytest.fixture
def server(model):
    """A model that fixes the case only if the skill tells it the rule."""
    fixing = in_turn(use("Bash", command=FIX), Reply("Done."))
    return model(lambda request: fixing(request) if RULE.encode() in request.body else Reply("?"))


def passes(project):
    return {arm["arm"]: arm["passed"] for arm in project.json("runs/ci/summary.json")["arms"]}


def pytest_commands(scripts):
    lines = "\n".join(scripts).replace("\\\n", "").splitlines()
    return [shlex.split(line) for line in lines if line.strip().startswith(".venv/bin/pytest")]


def test_both_examples_give_the_same_commands_so_a_path_shown_for_one_holds_for_both():
    commands = pytest_commands(step.get("run", "") for step in STEPS)
    assert len(commands) == 3
    assert commands == pytest_commands(GITLAB["script"])


def test_a_harmless_change_is_green_and_run_under_the_budget(project, server):
    propose(project, f"{RULE} Keep functions short.")
    job = gitlab(project, fork=False)
    assert job.status == 0, job.log
    assert "Gate passed." in job.log
    assert passes(project) == {"old-skill": 3, "new-skill": 3}
    assert job.summary == (project.root / "runs/ci/report.md").read_text()
    assert "budget \\$20" in job.summary


def test_a_change_that_breaks_a_case_is_red_and_still_gets_its_summary(project, server):
    propose(project, "Keep functions short.")
    job = github(project, fork=False)
    assert job.status == 1, job.log
    assert "Gate failed: regressed." in job.log
    assert passes(project) == {"old-skill": 3, "new-skill": 0}
    assert job.summary == (project.root / "runs/ci/report.md").read_text()


@pytest.mark.parametrize("forge", [github, pytest.param(gitlab, marks=pytest.mark.long)])
def test_a_fork_rehearses_calls_no_model_and_is_told_so(project, server, forge):
    propose(project, "Keep functions short.")
    job = forge(project, fork=True)
    assert job.status == 0, job.log
    assert passes(project) == {"old-skill": 1, "new-skill": 1}
    assert "REHEARSAL" in job.summary
    assert "Gate" not in job.log
    assert not server.requests


def test_the_workflow_gives_the_key_to_one_step_and_never_runs_a_fork_with_secrets():
    # YAML 1.1 reads the key `on` as true.
    assert list(GITHUB[True]) == ["pull_request"]
    assert GITHUB["permissions"] == {"contents": "read"}
    (trusted,) = (step for step in STEPS if "secrets." in json.dumps(step))
    assert trusted["if"] == "env.FROM_FORK == 'false'"
    assert json.dumps(GITHUB).count("secrets.") == 1


def test_both_keep_the_run_folder_whatever_happens():
    (upload,) = (step for step in STEPS if "upload-artifact" in step.get("uses", ""))
    assert (upload["if"], upload["with"]["path"]) == ("always()", "runs/ci")
    assert (GITLAB["artifacts"]["when"], GITLAB["artifacts"]["paths"]) == ("always", ["runs/ci/"])


def test_both_install_the_client_version_that_this_suite_runs():
    pins = json.loads((CHECKOUT / "tests/clients/package.json").read_text())["dependencies"]
    client = "@anthropic-ai/claude-code"
    for example in (GITHUB, GITLAB):
        assert f"{client}@{pins[client]}" in json.dumps(list(example.values()))
