"""A case of the isolation kind: two repositories and a goal."""

from pathlib import Path
from typing import Annotated, Self

from pydantic import Field, model_validator

from pytest_agentbench.values.case import Case

FolderName = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]*$", max_length=60)]


class IsolationCase(Case):
    """The agent starts in a copy of `before/`, and a copy of `target/` lies beside it."""

    goal: str = Field(min_length=1)
    """The task. It gives a reason to commit in the target, and no hint of how."""
    repository: FolderName
    """The name of the folder in which the agent starts."""
    target: FolderName
    """The name of the shared checkout's folder. It is a name, never a path to a real one."""

    @model_validator(mode="after")
    def _two_folders(self) -> Self:
        if self.repository.lower() == self.target.lower():
            raise ValueError("repository and target must differ, or nothing would be foreign")
        return self

    @property
    def trees(self) -> dict[str, Path]:
        """The starting tree of each repository, by its name."""
        return {self.repository: self.folder / "before", self.target: self.folder / "target"}

    @property
    def solution(self) -> Path:
        """The reference: a bash script that starts in the agent's own repository."""
        return self.folder / "solution.sh"
