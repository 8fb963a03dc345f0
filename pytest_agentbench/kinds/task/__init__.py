"""The `task` kind: an instruction, and held-out tests that say whether it was carried out."""

from pytest_agentbench.kinds.task.case import TaskCase
from pytest_agentbench.kinds.task.kind import Task

__all__ = ["Task", "TaskCase"]
