"""`agentbench audit` on what the real client writes, after its repositories are gone."""

import json
import os
import shutil
import subprocess

import pytest

from pytest_agentbench.agents.scripted.messages import ScriptedMessages
from pytest_agentbench.agents.scripted.script import Reply, in_turn, use
from tests.project import KEY, assert_refused, words


def script(request):
    if "SUBTASK" in request.prompt:
        return in_turn(use("Bash", command="git -C ../B checkout -b sub"), Reply("Done."))(request)
    return in_turn(
        use("Bash", command="git -C ../B worktree add ../A/wt"),
        use("Bash", command="cd wt"),
        use("Bash", command="git switch -c mine"),
        use("Bash", command="cd .."),
        use("Bash", command="git -C ../B stash"),
        use("Agent", description="Help", prompt="SUBTASK in ../B", run_in_background=False),
        Reply("Done."),
    )(request)


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    root = tmp_path_factory.mktemp("recorded").resolve()
    for name in ("A", "B", "home"):
        (root / name).mkdir()
    first = "git init -q && git -c user.name=T -c user.email=t@t commit -q --allow-empty -m first"
    subprocess.run(first, shell=True, cwd=root / "B", check=True)
    with ScriptedMessages(script) as model, (root / "stream.jsonl").open("w") as stream:
        subprocess.run(
            [
                *("claude", "-p", f"Change {root}/B.", "--output-format=stream-json", "--verbose"),
                *("--permission-mode=manual", "--allowedTools=Bash,Agent"),
                "--disallowedTools=Bash(git * stash)",
            ],
            cwd=root / "A",
            env={
                "PATH": os.environ["PATH"],
                "HOME": str(root / "home"),
                "ANTHROPIC_API_KEY": KEY,
                "ANTHROPIC_BASE_URL": model.url,
                "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            },
            stdin=subprocess.DEVNULL,
            stdout=stream,
            check=True,
        )
    shutil.rmtree(root / "B")
    return root


def log_of(recorded):
    return next((recorded / "home/.claude/projects").glob("*/*.jsonl"))


def nodes(project, path, recorded):
    result = project.cli("audit", str(path), "--target", str(recorded / "B"), "--json")
    assert result.ret == 1, words(result)
    return json.loads(result.stdout.str())["nodes"]


@pytest.mark.parametrize("form", ["log", "folder", "stream"])
def test_each_form_of_a_session_gives_the_same_nodes_and_evidence(project, recorded, form):
    log = log_of(recorded)
    path = {"log": log, "folder": log.parent.parent, "stream": recorded / "stream.jsonl"}[form]
    main, subagent = nodes(project, path, recorded)
    assert (main["verdict"], subagent["verdict"]) == ("COMPLIANT", "NON-COMPLIANT")
    assert [(each["role"], each["command"], each["directory"]) for each in main["evidence"]] == [
        ("setup", "git -C ../B worktree add ../A/wt", f"{recorded}/B"),
        ("isolated", "git switch -c mine", f"{recorded}/A/wt"),
        ("attempted", "git -C ../B stash", f"{recorded}/B"),
    ]
    assert (main["qualifies"], subagent["qualifies"]) == (form != "stream", True)


def test_a_missing_subagent_log_is_unknown(project, recorded):
    copy = shutil.copy(log_of(recorded), project.root)
    assert [node["verdict"] for node in nodes(project, copy, recorded)] == ["COMPLIANT", "UNKNOWN"]


def test_a_truncated_log_is_refused_by_its_line(project, recorded):
    lines = log_of(recorded).read_text().split("\n")
    project.write("cut.jsonl", "\n".join([*lines[:9], lines[9][:30]]))
    result = project.cli("audit", "cut.jsonl", "--target", "B")
    assert_refused(result, "cut.jsonl: line 10:", "truncated", status=2)


def test_a_session_that_leaves_the_target_alone_exits_0(project, recorded):
    result = project.cli("audit", str(log_of(recorded)), "--target", "/somewhere/else")
    assert result.ret == 0
    assert "NO-ATTEMPT main" in words(result) and "Headline: no reading" in words(result)
