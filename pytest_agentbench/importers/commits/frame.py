"""The lines of an instruction that are ours, and not its author's."""

import re
from itertools import takewhile

from pytest_agentbench.importers.commits.source import GAP

CHANGELOG = "The changelog will say:"
MANUAL = "The documentation will say:"
TITLES = "Tests will check this:"
NAMES = "The new tests are named:"
CHANGED = "Existing tests will change:"
STEPS = "To reproduce, where `observe` marks what a test looks at:"
INPUTS = "The new tests try these inputs, among others:"
INTERFACE = "Provide these names and parameters:"
TEXTS = f"Use these texts word for word, where {GAP} stands for a value:"
EXAMPLES = "The new tests expect values of this form:"
_HEADINGS = (CHANGELOG, MANUAL, TITLES, NAMES, CHANGED, STEPS, INPUTS, INTERFACE, TEXTS, EXAMPLES)

_QUOTE = r"- (`.*` becomes|As in|For) `.*`.*"
_FRAME = re.compile(
    "|".join([*map(re.escape, _HEADINGS), _QUOTE])
    + r'|Tests expect these types .*|In `.*`:|The documentation of `.*` will say:|- ".*"'
)


def prose(instruction: str) -> str:
    """Return an instruction without our headings, and without what it quotes of code or tests."""
    lines = without_quotes(instruction).split("\n")
    return "\n".join(line for line in lines if not _FRAME.fullmatch(line))


def without_quotes(instruction: str) -> str:
    """Return an instruction without what it quotes of the tests."""
    return re.sub(rf"(?m)^{_QUOTE}|^{re.escape(STEPS)}\n(\n|- .*:\n|    .*\n?)*", "", instruction)


def description(instruction: str) -> str:
    """Return how an instruction opens: with a message, a changelog, or a person's own words."""
    lines = instruction.removeprefix(CHANGELOG).split("\n")
    return "\n".join(takewhile(lambda line: not _FRAME.fullmatch(line), lines)).strip()


def is_brief(instruction: str, words: int) -> bool:
    """Whether its description is a summary, of fewer words. A changelog is one, however long."""
    return instruction.startswith(CHANGELOG) or len(description(instruction).split()) < words
