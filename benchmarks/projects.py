"""The files of a project with one experiment, and reading what its run recorded."""

import json
from collections.abc import Mapping
from pathlib import Path

from benchmarks.measuring import Wrong

Outcomes = Mapping[tuple[str, int], str]
"""By case and trial."""

ARM = "--arms=script"
UNTESTED = 'instruction = "Do it."\n\n[[checks]]\non = "file"\npath = "notes.txt"\nexists = true\n'
"""A task whose check starts no process."""


def experiment(script: str, cases: Mapping[str, Mapping[str, str]]) -> dict[str, str]:
    """Return a project whose arm `script` is a shell script, given the case and the trial."""
    command = json.dumps(["sh", "-c", script, "sh", "{case}", "{trial}"])
    settings = f'kind = "task"\n\n[arms.script]\nagent = "command"\ncommand = {command}\n'
    files = {f"cases/{c}/{path}": text for c, own in cases.items() for path, text in own.items()}
    return {"pytest.ini": "[pytest]\n", "cases/experiment.toml": settings, **files}


def recorded(run: Path) -> Outcomes:
    """Return the outcomes in a run folder."""
    records = map(json.loads, (run / "trials.jsonl").read_text().splitlines())
    return {(each["case"], each["trial"]): each["outcome"] for each in records}


def require(found: Outcomes, expected: Outcomes, side: str) -> None:
    """Raise `Wrong` unless every trial has the expected outcome."""
    if wrong := sorted(key for key in {*found, *expected} if found.get(key) != expected.get(key)):
        first = wrong[0]
        raise Wrong(
            f"{side} has {len(wrong)} wrong outcomes: {first} is {found.get(first)}, "
            f"and should be {expected.get(first)}."
        )


def all_passed(cases: Mapping[str, object], runs: int) -> Outcomes:
    """Return the outcomes of a run in which nothing fails."""
    return {(case, trial): "passed" for case in cases for trial in range(1, runs + 1)}
