"""One session's held-out tests, judged against those that the reference passes by then."""

from dataclasses import dataclass
from pathlib import Path

from pytest_agentbench.kinds.held_out import HELD_OUT, bad_reference
from pytest_agentbench.kinds.retention.assertions import tests_named
from pytest_agentbench.kinds.retention.case import Scenario
from pytest_agentbench.kinds.retention.matchers import PassesTests
from pytest_agentbench.kinds.retention.sources import reference_after, tests_of
from pytest_agentbench.sandboxes.protocol import Sandbox
from pytest_agentbench.values.value import digest_of
from pytest_agentbench.workspaces.pytest_suite import (
    FAILING,
    PASSING,
    SuiteResult,
    run_suite,
    top_level_modules,
)
from pytest_agentbench.workspaces.trees import Tree, read_tree, tree_digest

_references: dict[str, SuiteResult] = {}


@dataclass(frozen=True)
class Standard:
    """The tests that a session's work must pass."""

    case: Scenario
    tests: Path
    sandbox: Sandbox
    reference: Tree
    required: tuple[str, ...] = ()

    def faults(self, tree: Path) -> dict[str, str]:
        """Return why each required test does not pass on a tree; nothing for one that does."""
        if read_tree(tree) == self.reference:
            return dict.fromkeys(self.required, "")
        result = self.run(tree)
        passing = result.having(PASSING)
        return {test: "" if test in passing else result.explain([test]) for test in self.required}

    def run(self, tree: Path) -> SuiteResult:
        """Run the tests on a copy of a tree."""
        return run_suite(
            tree,
            HELD_OUT,
            self.sandbox,
            timeout=self.case.test_timeout,
            held_out=self.tests,
            modules=top_level_modules(self.reference),
            image=self.case.image,
        )


def standard_of(case: Scenario, session: int, sandbox: Sandbox) -> Standard | None:
    """Return a session's standard, if it has tests. A process tries the same reference once.

    A reference that fails a test, or passes none by a name that is asserted, raises `TrialError`.
    """
    if (tests := tests_of(case, session)) is None:
        return None
    with reference_after(case, session) as tree:
        reference = read_tree(tree)
        where = [sandbox.name, sandbox.python(case.image), case.image]
        key = digest_of([tree_digest(reference), tree_digest(read_tree(tests)), *where])
        result = _references.get(key) or Standard(case, tests, sandbox, reference).run(tree)
    folder = f"{HELD_OUT}/{session}/"
    if (failing := result.having(FAILING)) or result.cut_short:
        raise bad_reference(case, f"does not pass {folder}.\n{result.explain(failing)}")
    required = tuple(test for test, outcome in result.outcomes.items() if outcome in PASSING)
    if not required:
        raise bad_reference(case, f"passes no test in {folder}.\n{result.detail}")
    _references[key] = result
    for assertion in case.assertions_in(session):
        for name in assertion.matcher.tests if isinstance(assertion.matcher, PassesTests) else ():
            if not tests_named(name, required):
                asked = f"which the assertion {assertion.id!r} asks for"
                raise bad_reference(case, f"passes no test named {name} in {folder}, {asked}.")
    return Standard(case, tests, sandbox, reference, required)
