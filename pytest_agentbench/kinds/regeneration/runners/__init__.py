"""A file per toolchain. A new one is a `Runner`, listed here."""

from pytest_agentbench.kinds.regeneration.case import RegenerationCase
from pytest_agentbench.kinds.regeneration.runners.command import AnyCommand
from pytest_agentbench.kinds.regeneration.runners.go import GoTest
from pytest_agentbench.kinds.regeneration.runners.node import NodeTest
from pytest_agentbench.kinds.regeneration.runners.protocol import Runner
from pytest_agentbench.kinds.regeneration.runners.python import Pytest

RUNNERS: dict[str, type[Runner]] = {"python": Pytest, "javascript": NodeTest, "go": GoTest}


def runner_of(case: RegenerationCase) -> Runner:
    """Return what runs a case's suites."""
    return (AnyCommand if case.run.command else RUNNERS[case.language])(case.run)
