"""Where an instruction gives away how the reference does the work."""

from collections.abc import Iterator

from pytest_agentbench.importers.commits.edits import Edits
from pytest_agentbench.importers.commits.fix import fix_of, sentences
from pytest_agentbench.importers.commits.frame import TEXTS, without_quotes
from pytest_agentbench.importers.commits.omissions import listed


def leaks(instruction: str, edits: Edits) -> Iterator[str]:
    """Yield the code, the inner names and the advice that an instruction takes from the fix."""
    fix, instruction = fix_of(edits), without_quotes(instruction)
    if quoted := fix.quoted_in(instruction):
        yield f"It quotes the reference's code: {listed(quoted)}."
    prose = _without(instruction, [TEXTS, *fix.docs])
    if inner := fix.named_in(prose):
        yield f"It names what the reference uses inside, and no test needs: {listed(inner)}."
    if told := next(filter(fix.is_told_by, sentences(prose)), None):
        yield f"It says how to change the code: `{told:.200}`"


def _without(instruction: str, docs: list[str]) -> str:
    """Leave out the documentation of the interface, which speaks to its callers."""
    lines = {line.strip(' \t/">') for doc in docs for line in doc.split("\n")}
    return "\n".join(
        line for line in instruction.split("\n") if line.strip(' \t/">') not in lines - {""}
    )
