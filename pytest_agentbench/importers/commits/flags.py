"""Signs that an instruction is unfair: it says too little to pass the tests, or too much."""

from collections.abc import Iterable
from dataclasses import dataclass

from pytest_agentbench.importers.commits.doubts import doubts
from pytest_agentbench.importers.commits.edits import Edits
from pytest_agentbench.importers.commits.leaks import leaks
from pytest_agentbench.importers.commits.omissions import omissions, vagueness

FLAGGED = "flagged"
"""The tag of a case with any flag. It also has the tag of each kind that it has."""
_FINDERS = {"unstated": omissions, "vague": vagueness, "leak": leaks, "doubtful": doubts}
KINDS = tuple(_FINDERS)
FLAG_TAGS = (FLAGGED, *KINDS)


@dataclass(frozen=True)
class Flag:
    """One reason to doubt an instruction."""

    kind: str
    detail: str


def flags_of(instruction: str, edits: Edits) -> list[Flag]:
    """Return what is doubtful in an instruction for a change, whoever wrote it."""
    return [
        Flag(kind, detail) for kind, find in _FINDERS.items() for detail in find(instruction, edits)
    ]


def tags_for(flags: Iterable[Flag]) -> list[str]:
    """Return the tags by which `pytest -m` can leave a case out."""
    kinds = list(dict.fromkeys(each.kind for each in flags))
    return [FLAGGED, *kinds] if kinds else []
