"""A user's project in a temporary folder, on which real `pytest` and `agentbench` are run."""

import json
import shutil
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import pytest

from tests import warm

CHECKOUT = Path(__file__).parent.parent
KEY = "sk-dummy-key-0123456789"

# A kind that is graded without starting pytest, so that tests of the spine stay quick.
NOTE_KIND = """
from pytest_agentbench.kinds.protocol import Kind
from pytest_agentbench.values.case import Case, Solution
from pytest_agentbench.values.verdict import Check, Verdict
from pytest_agentbench.workspaces.snapshots import restored


class NoteCase(Case):
    wanted: str = "done"
    sessions: int = 1


class Note(Kind):
    name = "note"
    case_model = NoteCase

    def reference(self, case):
        return [Solution(files={"note.txt": case.wanted.encode()})]

    def drive(self, case, driver):
        for _ in range(case.sessions):
            driver.session(f"Write {case.wanted} in note.txt.")

    def grade(self, case, attempt, sandbox):
        if (case.folder.parent / "grader-is-broken").exists():
            raise KeyError("a bug in the grader")
        with restored(case.folder / "before", attempt.snapshot, attempt.blobs) as tree:
            note = tree / "note.txt"
            raw = note.read_bytes() if note.is_file() else b""
        text = b" ".join(raw.split()).decode(errors="surrogateescape")
        return Verdict(checks=[Check(name="note", passed=text == case.wanted, detail=text)])


def pytest_agentbench_kinds():
    return [Note()]
"""
SOLVE = "echo done > note.txt"


class Project:
    def __init__(self, pytester, outside):
        self.pytester = pytester
        self.root = pytester.path
        self.outside = outside
        self.cold = False
        self.log = outside / "agent.log"
        self.write("pytest.ini", "[pytest]\n")

    def write(self, path, text=""):
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(textwrap.dedent(text), encoding="utf-8")
        return file

    def notes(self, cases=2, settings="", fields="", folder="cases/notes"):
        """Write an experiment of the note kind, with cases c0, c1 and so on."""
        self.write("conftest.py", NOTE_KIND)
        self.write(f"{folder}/experiment.toml", f'kind = "note"\n{textwrap.dedent(settings)}\n')
        for index in range(cases):
            self.write(f"{folder}/c{index}/case.toml", fields)
            self.write(f"{folder}/c{index}/before/readme.txt", "A note is missing.\n")

    def task(self, folder="cases/cart/rounding"):
        self.write(f"{folder}/case.toml", 'instruction = "Totals are a cent off. Fix that."\n')
        self.write(f"{folder}/before/cart.py", "def total(x):\n    return int(x * 100) / 100\n")
        self.write(f"{folder}/after/cart.py", "def total(x):\n    return round(x, 2)\n")
        self.write(
            f"{folder}/tests_after/test_total.py",
            "from cart import total\n\n\ndef test_rounds_up():\n    assert total(1.999) == 2\n",
        )

    def shipped(self, *cases):
        """Copy some of the refactoring cases that we ship, or all."""
        for name in cases or ["."]:
            shutil.copytree(
                CHECKOUT / "cases/refactoring" / name, self.root / "cases/refactoring" / name
            )

    def shell_arm(self, name, script, extra="", experiment="cases/notes", logged=False):
        """Add a `command` arm: a shell script that has $CASE, $TRIAL and $SESSION."""
        log = f"echo {name} $CASE $TRIAL $SESSION >> '{self.log}'; " if logged else ""
        body = f"CASE=$1 TRIAL=$2 SESSION=$3; {log}{textwrap.dedent(script)}"
        command = json.dumps(["sh", "-c", body, "sh", "{case}", "{trial}", "{session}"])
        self.arm(name, f'agent = "command"\ncommand = {command}\n{extra}', experiment)

    def arm(self, name, settings="", experiment="cases/notes"):
        with (self.root / experiment / "experiment.toml").open("a", encoding="utf-8") as file:
            file.write(f"\n[arms.{name}]\n{textwrap.dedent(settings)}\n")

    def started(self):
        """The sessions that logged arms have started, as "arm case trial session"."""
        return self.log.read_text().splitlines() if self.log.exists() else []

    def pytest(self, *args):
        return self._module("pytest", args)

    def run(self, *args, out="out"):
        return self.pytest(f"--bench-out={out}", *args)

    def start(self, *args):
        return subprocess.Popen(
            [sys.executable, "-m", "pytest", *args],
            cwd=self.root,
            stdin=subprocess.DEVNULL,
            stdout=(self.outside / "printed").open("w"),
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )

    def printed(self):
        return (self.outside / "printed").read_text()

    def cli(self, *args):
        return self._module("pytest_agentbench", args)

    def _module(self, name, args):
        if self.cold or not warm.can_serve():
            return self.pytester.run(sys.executable, "-m", name, *args, timeout=900)
        files = [self.root / "stdout", self.root / "stderr"]
        with files[0].open("wb") as stdout, files[1].open("wb") as stderr:
            status = warm.run(name, args, stdout, stderr)
        out, err = (file.read_text(encoding="utf-8").splitlines() for file in files)
        print(f"python -m {name}", *args, *(f"\n{line}" for line in out + err))
        return pytest.RunResult(status, out, err, duration=0)

    def git(self, *args):
        who = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
        subprocess.run(["git", *who, *args], cwd=self.root, check=True, capture_output=True)

    def lines(self, run="out"):
        text = (self.root / run / "trials.jsonl").read_text(encoding="utf-8")
        return [json.loads(line) for line in text.split("\n")[:-1]]

    def records(self, run="out"):
        """The last record of each trial, by (case, arm, trial)."""
        return {(line["case"], line["arm"], line["trial"]): line for line in self.lines(run)}

    def outcomes(self, run="out"):
        return sorted(
            (r["outcome"], r["failure_class"] or r["reason"]) for r in self.records(run).values()
        )

    def json(self, path):
        return json.loads((self.root / path).read_text(encoding="utf-8"))

    def attempts(self, run="out"):
        return [self.json(path) for path in sorted((self.root / run).rglob("attempt.json"))]


def words(result):
    """All that a command printed, with its line breaks taken out."""
    return " ".join(" ".join([*result.outlines, *result.errlines]).split())


def assert_refused(result, *phrases, status=4):
    text = words(result)
    assert result.ret == status, text
    assert "Traceback" not in text and "INTERNALERROR" not in text
    for phrase in phrases:
        assert phrase in text


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
