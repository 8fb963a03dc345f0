"""Finding the tests that a change turns from failing to passing, by the code that will grade it."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pytest_agentbench.errors import BadInput, TrialError
from pytest_agentbench.grading.bytecode import Bytecode
from pytest_agentbench.grading.pytest_suite import FAILING, SuiteResult
from pytest_agentbench.grading.results.libtest import IN_SOURCE
from pytest_agentbench.grading.runner import Tests
from pytest_agentbench.importers.commits.screening import Dropped
from pytest_agentbench.kinds.task.case import TaskCase
from pytest_agentbench.kinds.task.outcomes import on_reference, on_start
from pytest_agentbench.kinds.task.sources import dependencies_for
from pytest_agentbench.sandboxes.protocol import Sandbox
from pytest_agentbench.text.loading import validated
from pytest_agentbench.text.strings import counted
from pytest_agentbench.values.case import WITHOUT_TESTS
from pytest_agentbench.workspaces.cache import reading_case_once

MAX_LISTED = 10_000
"""Tests in each list, which keeps a case file within what we read."""


@dataclass(frozen=True)
class Findings:
    """What four runs of a case's tests showed."""

    fail_to_pass: list[str]
    pass_to_pass: list[str]
    flaky: tuple[str, ...]
    """The test functions of which some test both passed and failed on one tree."""


class NothingTurns(Dropped):
    """No test goes from failing to passing."""

    def __init__(self, after: SuiteResult) -> None:
        self.failing = after.having(FAILING)
        """The tests that fail on the reference too, perhaps for want of something."""
        why = f"\nThese fail after it too:\n{after.explain(self.failing)}" if self.failing else ""
        if skipped := after.having(("skipped",)):
            why += f"\nSkipped here: {counted(len(skipped), 'test')}, such as {min(skipped)}"
        super().__init__("nothing_turns", f"no test fails before it and passes after it{why}")


def without(flaky: Collection[str], tests: Iterable[str]) -> list[str]:
    """Leave out every parameter of a flaky function: the race that one lost, the others run too."""
    return [name for name in tests if _function(name) not in flaky]


def must_pass(
    fields: Mapping[str, Any],
    file: Path,
    sandbox: Sandbox,
    doing: Callable[[str], None] = lambda what: None,
    bytecode: Bytecode | None = None,
) -> Findings:
    """Return the tests that must pass in the case that `file` is to hold.

    A test is listed only if it did the same twice on each side. Raise `Dropped` if none turns,
    unless the case is one without tests of its own. `doing` is told of each step.
    """
    with _prepared(fields, file, sandbox, doing) as case:
        must_turn = WITHOUT_TESTS not in case.tags
        doing("tests on the reference")
        after = _working(on_reference(case, sandbox, bytecode), " on the reference")
        # The bug may be an endless loop, which is not worth the whole time limit.
        patience = min(case.timeout, max(60, 10 * after.duration_s))
        hurried = case.model_copy(update={"test_timeout": patience, "tests": _terse(case.tests)})
        doing("tests on the start")
        before = _finished(on_start(hurried, sandbox, bytecode), " on the start")
        if must_turn and not after.passed - before.passed:
            raise NothingTurns(after)
        doing("tests on the reference again")
        after_again = _finished(on_reference(case, sandbox, bytecode), " on the reference")
        doing("tests on the start again")
        before_again = _finished(on_start(hurried, sandbox, bytecode), " on the start")
    unsteady = (after.passed ^ after_again.passed) | (before.passed ^ before_again.passed)
    flaky = set(map(_function, unsteady))
    steady = frozenset(without(flaky, after.passed))
    if case.tests and case.tests.format == "libtest":
        # Tests within Rust source files are the reference's own, and cannot be held out.
        steady = frozenset(name for name in steady if not name.startswith(IN_SOURCE))
    if not must_turn and not steady:
        raise Dropped("flaky", "no test passed twice after it")
    if not (turned := steady - before.passed) and must_turn:
        raise Dropped("flaky", "no held-out test failed twice before it and passed twice after it")
    return Findings(_spread(turned), _spread(steady - turned), tuple(sorted(flaky)))


def run_once(
    fields: Mapping[str, Any], file: Path, sandbox: Sandbox, doing: Callable[[str], None]
) -> int:
    """Return how many tests pass on a case's start, or raise `Dropped` if none does."""
    with _prepared(fields, file, sandbox, doing) as case:
        doing("tests")
        return len(_working(on_start(case, sandbox), "").passed)


@contextmanager
def _prepared(
    fields: Mapping[str, Any], file: Path, sandbox: Sandbox, doing: Callable[[str], None]
) -> Iterator[TaskCase]:
    """Yield a case whose dependencies are installed. What keeps it from running drops it."""
    case = validated(TaskCase, {**fields, "id": file.parent.name, "file": file}, file)
    try:
        doing("setup")
        with reading_case_once(case.folder):
            dependencies_for(case, sandbox)
            yield case
    except TrialError as error:
        if error.reason != "setup_failed":
            raise
        raise Dropped(error.reason, error.detail) from None
    except BadInput as problem:
        # One commit that cannot be checked out must not stand in the way of all the older ones.
        raise Dropped("unreadable", str(problem).removeprefix(f"{file}: ")) from None


def _terse(tests: Tests | None) -> Tests | None:
    """Nobody reads why tests fail on the start, and pytest's tracebacks are slow to make."""
    return tests and tests.model_copy(
        update={"command": tests.command.replace(" --tb=short ", " --tb=no ")}
    )


def _function(test: str) -> str:
    return test.partition("[")[0] or test


def _finished(result: SuiteResult, where: str) -> SuiteResult:
    if result.timed_out:
        raise Dropped("timeout", f"the tests did not end in time{where}")
    return result


def _working(result: SuiteResult, where: str) -> SuiteResult:
    if _finished(result, where).cut_short:
        raise Dropped("tests_broken", result.detail)
    if not result.passed:
        raise Dropped("tests_broken", f"no test passes{where}\n{result.detail}")
    return result


def _spread(tests: frozenset[str]) -> list[str]:
    return sorted(tests)[:: 1 + len(tests) // (MAX_LISTED + 1)]
