"""What the checks said of an attempt."""

from pydantic import field_validator

from pytest_agentbench.values.text import clipped, printable
from pytest_agentbench.values.value import Value


class Check(Value):
    """A named pass or fail."""

    name: str
    passed: bool
    detail: str = ""

    @field_validator("detail", mode="before")
    @classmethod
    def _inert(cls, detail: str) -> str:
        text = printable(detail)
        # The slack keeps a detail that was cut once from being cut again when it is loaded.
        return clipped(text, 8000) if len(text) > 8100 else text


class Verdict(Value):
    """The checks that were run, in order, and what was measured."""

    checks: tuple[Check, ...]
    metrics: dict[str, float] = {}
    counts: dict[str, int] = {}
    """The trial's units by bucket, for a kind that has a `Census`."""

    @field_validator("checks")
    @classmethod
    def _not_empty(cls, checks: tuple[Check, ...]) -> tuple[Check, ...]:
        if not checks:
            raise ValueError("a verdict needs at least one check, or it could not fail")
        return checks

    @property
    def first_failure(self) -> Check | None:
        """The first check that failed."""
        return next((check for check in self.checks if not check.passed), None)

    @property
    def passed(self) -> bool:
        """Whether every check passed."""
        return self.first_failure is None

    @property
    def failure_class(self) -> str | None:
        """The name of the first check that failed."""
        return self.first_failure.name if self.first_failure else None
