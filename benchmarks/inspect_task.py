"""The job of `grading.py` as a task of Inspect AI, whose own Python runs this file.

Run as a script, it writes the outcomes in each log to `outcomes.json`.
"""

import json
import sys
from pathlib import Path

from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.log import list_eval_logs, read_eval_log_sample_summaries
from inspect_ai.scorer import CORRECT, INCORRECT, Score, accuracy, scorer
from inspect_ai.solver import solver
from inspect_ai.util import sandbox

JOB = json.loads(Path(__file__).with_name("job.json").read_text())
UNNEEDED = (
    *("cacheprovider", "doctest", "faulthandler", "junitxml", "legacypath", "logging", "pastebin"),
    *("setuponly", "setupplan", "stepwise", "threadexception", "unittest", "unraisableexception"),
)
LEAN = ["--assert=plain", "--capture=no", "--tb=no", *(f"-pno:{name}" for name in UNNEEDED)]
SCORERS = {"plain": ([], {}), "lean": (LEAN, {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"})}


@solver
def script():
    """Run the agent's script in the sample's folder."""

    async def solve(state, generate):
        argv = ["sh", "-c", JOB["agent"], "sh", str(state.sample_id), str(state.epoch)]
        await sandbox().exec(argv, input=state.input_text)
        return state

    return solve


@scorer(metrics=[accuracy()])
def held_out(tests):
    """Add the held-out tests, and take pytest's exit status."""
    options, env = SCORERS[tests]

    async def score(state, target):
        await sandbox().write_file("test_it.py", JOB["tasks"][state.sample_id]["tests"])
        argv = [sys.executable, "-m", "pytest", "-q", *options, "test_it.py"]
        result = await sandbox().exec(argv, env=env)
        if result.returncode not in (0, 1):
            raise RuntimeError(result.stdout + result.stderr)
        return Score(value=CORRECT if result.success else INCORRECT)

    return score


@task
def small_tasks(tests="plain"):
    """One sample for each task."""
    samples = [
        Sample(id=name, input=JOB["instruction"], files={f"{name}.py": each["start"]})
        for name, each in JOB["tasks"].items()
    ]
    return Task(dataset=samples, solver=script(), scorer=held_out(tests), sandbox="local")


def outcome(sample):
    """Return a sample's outcome in our words."""
    if sample.error or not sample.scores:
        return "error"
    return "passed" if sample.scores["held_out"].value == CORRECT else "failed"


if __name__ == "__main__":
    logs = [read_eval_log_sample_summaries(log) for log in list_eval_logs("logs")]
    outcomes = [[(each.id, each.epoch, outcome(each)) for each in log] for log in logs]
    Path("outcomes.json").write_text(json.dumps(outcomes))
