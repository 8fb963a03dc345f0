import shutil
import socket
import subprocess
import sys
from contextlib import ExitStack

import pytest

from tests.project import SOLVE, assert_refused, wait_until, words

ARMS = ("--arms=mine,reference,null", "--runs=2")


@pytest.fixture
def notes(project):
    project.notes(cases=4)
    project.shell_arm("mine", f'[ "$CASE $TRIAL" = "c1 2" ] || [ $CASE = c3 ] || {SOLVE}')
    return project


def numbers(project, run):
    """All of a summary that does not depend on how long the agents took."""
    summary = project.json(f"{run}/summary.json")
    fields = ("experiment", "arm", "passed", "failed", "errors", "skipped", "rate", "interval")
    arms = [{name: row[name] for name in fields} for row in summary["arms"]]
    return arms, summary["comparisons"], summary["complete"]


@pytest.fixture
def far_worker(project):
    """Start a socket worker with its own copy of the project, and no sight of ours."""
    with ExitStack() as stack:

        def start(name):
            copy = project.outside / name
            shutil.copytree(project.root, copy)
            with socket.socket() as probe:
                probe.bind(("127.0.0.1", 0))
                port = probe.getsockname()[1]
            blind = ["bwrap", "--dev-bind", "/", "/", "--tmpfs", project.root, "--die-with-parent"]
            server = [sys.executable, "-um", "execnet.script.socketserver", f"127.0.0.1:{port}"]
            log = project.outside / f"{name}.log"
            process = subprocess.Popen([*blind, *server], cwd=copy, stdout=log.open("w"))
            stack.callback(process.wait)
            stack.callback(process.kill)
            wait_until(lambda: "Accept" in log.read_text())
            return f"--tx=socket=127.0.0.1:{port}//chdir={copy}"

        yield start


def test_socket_workers_with_no_shared_disk_give_the_summary_of_a_serial_run(notes, far_worker):
    workers = [far_worker("one"), far_worker("two")]
    notes.run(*ARMS, out="serial")
    result = notes.run(*ARMS, "--dist=load", *workers, "cases/notes", out="far")
    result.assert_outcomes(passed=13, failed=11)
    assert numbers(notes, "far") == numbers(notes, "serial")
    assert not list(notes.outside.glob("*/far"))
    # The attempts came back whole, or they could not be graded here.
    notes.pytest("--bench-regrade=far", "--bench-out=again").assert_outcomes(passed=13, failed=11)


def test_a_remote_resume_is_sent_the_saved_attempt(project, far_worker):
    project.notes(cases=1)
    project.shell_arm("mine", SOLVE, logged=True)
    worker = far_worker("one")
    project.write("cases/notes/grader-is-broken")
    project.run("--arms=mine", "--bench-sandbox=none").assert_outcomes(errors=1)
    project.pytest("--bench-resume=out", "--dist=load", worker).assert_outcomes(passed=1)
    assert project.started() == ["mine c0 1 1"]


def test_a_worker_whose_cases_differ_cannot_join(notes, far_worker):
    worker = far_worker("one")
    notes.write("cases/notes/c2/before/readme.txt", "Edited here alone.")
    result = notes.run(*ARMS, "--dist=load", worker)
    assert_refused(result, "Worker gw0 cannot join", "case c2: before/readme.txt: changed")
    assert not (notes.root / "out").exists()


def test_merged_shards_give_the_summary_of_a_serial_run(notes):
    notes.run(*ARMS, out="serial")
    for index in (1, 2, 3):
        notes.run(*ARMS, f"--bench-shard={index}/3", out=f"shard{index}")
    held = [{case for case, _, _ in notes.records(f"shard{index}")} for index in (1, 2, 3)]
    assert held == [{"c0", "c3"}, {"c1"}, {"c2"}]
    assert notes.cli("merge", "shard3", "shard1", "shard2", "--out=merged").ret == 0
    assert numbers(notes, "merged") == numbers(notes, "serial")
    assert len(notes.attempts("merged")) == 24
    gate = ("--bench-baseline=reference", "--bench-budget=0")
    assert "Gate" in words(notes.pytest("--bench-resume=merged", *gate))
    assert len(notes.lines("merged")) == 24

    partial = notes.cli("merge", "shard1", "shard3", "--out=partial")
    assert partial.ret == 1 and "shard 2" in words(partial)
    assert notes.json("partial/summary.json")["complete"] is False
    assert_refused(notes.cli("merge", "shard1", "shard1"), "both hold shard 1", status=2)
    assert_refused(notes.cli("merge", "shard1", "serial"), "not a shard", status=2)

    notes.run("--arms=mine,reference,null", "--bench-shard=2/3", out="fewer")
    assert_refused(notes.cli("merge", "shard1", "fewer"), "different designs", status=2)


def test_a_shard_with_no_case_is_green_and_merges(project):
    project.notes(cases=1)
    assert [
        project.run("--arms=reference", f"--bench-shard={n}/2", out=f"s{n}").ret for n in (1, 2)
    ] == [0, 0]
    assert project.cli("merge", "s2", "s1", "--out=out").ret == 0
    assert project.outcomes() == [("passed", None)]


def test_a_stalled_worker_holds_back_no_other_trial(project):
    project.notes(cases=16)
    others_done = f"[ $(wc -l < '{project.log}') -ge 16 ]"
    script = f"[ $CASE != c0 ] || until {others_done}; do sleep 0.1; done; {SOLVE}"
    project.shell_arm("mine", script, "timeout = 120", logged=True)
    project.run("--arms=mine", "--bench-sandbox=none", "-n2").assert_outcomes(passed=16)


def test_a_worker_keeps_shared_fixtures_between_trials_and_reports_their_end(project):
    project.notes(cases=2)
    project.write(
        "tests/test_it.py",
        f"""
        import pytest

        @pytest.fixture(scope="module")
        def shared():
            with open({str(project.log)!r}, "a") as log:
                print("set up", file=log)
            yield
            raise OSError("it would not close")

        @pytest.mark.agentbench("cases/notes")
        def test_it(attempt, shared):
            assert attempt.changed_files
        """,
    )
    result = project.run("--arms=reference", "tests", "-n1", "--json-report", "--junitxml=j.xml")
    result.assert_outcomes(passed=2, errors=1)
    assert "it would not close" in words(result)
    assert project.started() == ["set up"]
    assert project.outcomes() == [("passed", None)] * 2


def test_a_shard_of_nothing_is_not_green_and_a_give_up_rule_cannot_be_sharded(project):
    project.notes(cases=1, settings="[design]\ngive_up = { trials = 2 }")
    assert project.run("--arms=reference", "--bench-shard=1/2", "-k", "typo").ret == 5
    assert_refused(project.run("--arms=reference", "--bench-shard=1/2"), "give-up rule")
