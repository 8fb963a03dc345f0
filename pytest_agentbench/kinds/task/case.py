"""The fields of a task's case file."""

from pydantic import Field, field_validator

from pytest_agentbench.values.case import Case

DEFAULT_TIMEOUT_S = 300.0


class TaskCase(Case):
    """Something to do to `before/`, judged by `tests_after/`."""

    instruction: str
    """What the agent is asked to do."""
    test_timeout: float | None = Field(default=None, gt=0, strict=True)
    """Seconds that the held-out tests may take. By default it follows the reference's time."""

    @field_validator("instruction")
    @classmethod
    def _not_blank(cls, instruction: str) -> str:
        if not instruction.strip():
            raise ValueError("must say what the agent is to do")
        return instruction

    @property
    def timeout(self) -> float:
        """The longest that one run of the held-out tests can take."""
        return self.test_timeout or DEFAULT_TIMEOUT_S
