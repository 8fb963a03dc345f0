import json
import shutil
import subprocess

from pytest_agentbench.agents.scripted.script import Reply, in_turn, use
from pytest_agentbench.values.spend import Usage
from tests.project import SOLVE, assert_refused, words

USAGE = Usage(input_tokens=7, output_tokens=5, cache_read_tokens=300, cache_write_tokens=20)


def delegating(request):
    if "SUBTASK" in request.prompt:
        return in_turn(use("Bash", command=SOLVE), Reply("Written."))(request)
    hand_over = use("Agent", description="Help", prompt="SUBTASK", run_in_background=False)
    return in_turn(use("Bash", command="exit 3"), hand_over, Reply("Done.", usage=USAGE))(request)


def test_a_real_clients_session_becomes_a_trajectory_with_its_subagent_inside(project, model):
    project.notes(cases=1)
    model(delegating)
    project.run("--arms=agent-bare").assert_outcomes(passed=1)

    result = project.cli("export", "atif", "out", "--out", "atif", "--json")

    (file,) = json.loads(result.stdout.str())["files"]
    assert file == "atif/notes/c0/agent-bare/trial-1.session-1.json"
    whole = project.json(file)
    assert whole["agent"]["version"] == project.json("out/run.json")["versions"]["claude"]
    assert [step["step_id"] for step in whole["steps"]] == list(range(1, len(whole["steps"]) + 1))
    failing, handing = (step for step in whole["steps"] if "tool_calls" in step)
    (call,), (seen,) = failing["tool_calls"], failing["observation"]["results"]
    assert (call["function_name"], call["arguments"]) == ("Bash", {"command": "exit 3"})
    assert seen["source_call_id"] == call["tool_call_id"]
    assert seen["extra"]["agentbench"] == {"status": "failed"}
    (inner,) = whole["subagent_trajectories"]
    (reference,) = handing["observation"]["results"][0]["subagent_trajectory_ref"]
    assert reference == {"trajectory_id": inner["trajectory_id"]}
    assert [(s["step_id"], s["message"]) for s in inner["steps"]] == [
        (1, "SUBTASK"),
        (2, ""),
        (3, "Written."),
    ]
    metrics = whole["final_metrics"]
    assert (metrics["total_prompt_tokens"], metrics["total_cached_tokens"]) == (400 + 327, 300)
    assert metrics["total_cost_usd"] == project.lines()[0]["cost_usd"]
    assert whole["extra"]["agentbench"]["outcome"] == "passed"
    assert "notes" not in whole


def test_a_rehearsal_is_labelled_and_predictions_need_the_start_that_they_patch(project):
    project.notes(cases=2)
    project.shell_arm("mine", f'{SOLVE}; echo $TRIAL >> readme.txt; [ "$CASE$TRIAL" != c12 ]')
    project.run("--arms=mine", "--runs=2", "--bench-rehearse").assert_outcomes(passed=3, errors=1)

    assert "rehearsal" in words(project.cli("export", "atif", "out", "--out", "atif"))
    whole = project.json("atif/notes/c0/mine/trial-1.session-1.json")
    assert whole["notes"].startswith("REHEARSAL") and "rehearsal" in whole["agent"]["model_name"]
    assert whole["extra"]["agentbench"]["commands_visible"] is False
    assert "total_prompt_tokens" not in whole["final_metrics"]

    result = project.cli("export", "swebench", "out", "--out", "swe", "--json")
    printed = json.loads(result.stdout.str())
    assert printed["files"] == ["swe/notes/mine.trial-1.jsonl", "swe/notes/mine.trial-2.jsonl"]
    (left,) = printed["left_out"]
    assert (left["case"], left["trial"]) == ("c1", 2) and "agent_crashed" in left["reason"]
    line = project.json("swe/notes/mine.trial-2.jsonl")
    assert (line["instance_id"], line["model_name_or_path"]) == ("c0", "rehearsal.mine.trial-2")
    start = project.root / "cases/notes/c0/before"
    subprocess.run(["git", "apply"], cwd=start, input=line["model_patch"].encode(), check=True)
    assert (start / "readme.txt").read_text() == "A note is missing.\n2\n"

    changed = project.cli("export", "swebench", "out", "--out", "again")
    assert_refused(changed, "case 'c0' needs the case's starting tree", "has changed", status=2)
    shutil.rmtree(start.parent)
    gone = project.cli("export", "swebench", "out", "--out", "again")
    assert_refused(gone, "cases/notes/c0/case.toml is gone", status=2)
    assert not (project.root / "again").exists()
    assert_refused(project.cli("export", "atif", "out", "--out", "swe"), "not an empty", status=2)
