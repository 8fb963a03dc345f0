"""One session on an instruction, then the held-out tests."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from pytest_agentbench.kinds.held_out import HELD_OUT, SCRIPT, behavior_check, expected_passes
from pytest_agentbench.kinds.protocol import Driver, Kind, SelfCheck
from pytest_agentbench.kinds.self_checks import fails_on, mutant_checks, passes, validate_mutants
from pytest_agentbench.kinds.task import scaffold
from pytest_agentbench.kinds.task.case import TaskCase
from pytest_agentbench.kinds.task.without_reference import all_pass_check, known_tests
from pytest_agentbench.sandboxes.protocol import Sandbox
from pytest_agentbench.values.attempt import Attempt
from pytest_agentbench.values.case import Solution
from pytest_agentbench.values.errors import BadInput
from pytest_agentbench.values.loading import read_text
from pytest_agentbench.values.verdict import Check, Verdict
from pytest_agentbench.workspaces.snapshots import restored

PROMPT = "prompts/task.md"


class Task(Kind[TaskCase]):
    """Did the agent do what it was asked? Its one check is `behavior`."""

    name = "task"
    case_model = TaskCase
    templates = (PROMPT,)

    def scaffold(self, folder: Path) -> Mapping[str, str]:
        return scaffold.FILES

    def validate(self, case: TaskCase) -> None:
        folder = case.folder
        if not (folder / "before").is_dir():
            raise BadInput(f"{folder}: before/ is missing. Put there what the agent is given.")
        if not any((folder / HELD_OUT).rglob("*.py")):
            raise BadInput(f"{folder}: {HELD_OUT}/ has no tests. Put the held-out tests there.")
        if (folder / "before" / HELD_OUT).exists():
            raise BadInput(
                f"{folder}: before/{HELD_OUT}/ would be shown to the agent, and replaced by the "
                "held-out tests. Rename or remove it."
            )
        if (folder / "after").is_dir() and (folder / SCRIPT).exists():
            raise BadInput(f"{folder}: both after/ and {SCRIPT} are references. Keep one.")
        self.reference(case)
        validate_mutants(case, ["behavior"])

    def prepare(self, case: TaskCase, sandbox: Sandbox) -> None:
        if self.reference(case):
            expected_passes(case, sandbox, timeout=case.timeout)
        else:
            known_tests(case, sandbox)

    def reference(self, case: TaskCase) -> Sequence[Solution]:
        if (case.folder / "after").is_dir():
            return [Solution(tree=case.folder / "after")]
        if (case.folder / SCRIPT).exists():
            return [Solution(script=read_text(case.folder / SCRIPT))]
        return []

    def self_checks(self, case: TaskCase) -> Mapping[str, SelfCheck]:
        reference = self.reference(case)
        return {
            **({"reference": passes(reference[0])} if reference else {}),
            "null": fails_on("behavior", Solution()),
            **mutant_checks(case),
        }

    def drive(self, case: TaskCase, driver: Driver) -> None:
        driver.session(driver.render(PROMPT))

    def grade(self, case: TaskCase, attempt: Attempt, sandbox: Sandbox) -> Verdict:
        if overflow := attempt.snapshot.overflow:
            detail = f"The workspace is past our limits, so the tests were not run: {overflow}."
            return Verdict(checks=(Check(name="behavior", passed=False, detail=detail),))
        with restored(case.folder / "before", attempt.snapshot, attempt.blobs) as candidate:
            if self.reference(case):
                soon = case.test_timeout is None
                check = behavior_check(case, candidate, sandbox, timeout=case.timeout, soon=soon)
            else:
                check = all_pass_check(case, candidate, sandbox)
        return Verdict(checks=(check,))
