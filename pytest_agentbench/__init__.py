"""Experiments on coding agents, as pytest collections.

The names here are the types of the public fixtures, and what an extension is built from. They
are imported when first used, since pytest imports this package in every run.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pytest_agentbench.agents.protocol import Agent as Agent
    from pytest_agentbench.agents.protocol import Assignment as Assignment
    from pytest_agentbench.kinds.protocol import Driver as Driver
    from pytest_agentbench.kinds.protocol import Kind as Kind
    from pytest_agentbench.sandboxes.protocol import Command as Command
    from pytest_agentbench.sandboxes.protocol import Finished as Finished
    from pytest_agentbench.sandboxes.protocol import Sandbox as Sandbox
    from pytest_agentbench.trials.handle import AttemptHandle as AttemptHandle
    from pytest_agentbench.trials.handle import Result as Result
    from pytest_agentbench.values.arm import Arm as Arm
    from pytest_agentbench.values.attempt import Attempt as Attempt
    from pytest_agentbench.values.attempt import Session as Session
    from pytest_agentbench.values.attempt import Work as Work
    from pytest_agentbench.values.case import Case as Case
    from pytest_agentbench.values.case import Solution as Solution
    from pytest_agentbench.values.errors import BadInput as BadInput
    from pytest_agentbench.values.errors import TrialError as TrialError
    from pytest_agentbench.values.exhibit import Column as Column
    from pytest_agentbench.values.exhibit import Exhibit as Exhibit
    from pytest_agentbench.values.memory import Seed as Seed
    from pytest_agentbench.values.transcript import Transcript as Transcript
    from pytest_agentbench.values.verdict import Check as Check
    from pytest_agentbench.values.verdict import Verdict as Verdict
    from pytest_agentbench.workspaces.snapshots import restored as restored

_HOMES = {
    "agents.protocol": ["Agent", "Assignment"],
    "kinds.protocol": ["Driver", "Kind"],
    "sandboxes.protocol": ["Command", "Finished", "Sandbox"],
    "trials.handle": ["AttemptHandle", "Result"],
    "values.arm": ["Arm"],
    "values.attempt": ["Attempt", "Session", "Work"],
    "values.case": ["Case", "Solution"],
    "values.errors": ["BadInput", "TrialError"],
    "values.exhibit": ["Column", "Exhibit"],
    "values.memory": ["Seed"],
    "values.transcript": ["Transcript"],
    "values.verdict": ["Check", "Verdict"],
    "workspaces.snapshots": ["restored"],
}


def __getattr__(name: str) -> object:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
