"""Weaker signs of an unfair instruction. Most that show one are fair, but fewer than without."""

import keyword
import re
from collections.abc import Iterator

from pytest_agentbench.importers.commits.edits import Edits, names_in
from pytest_agentbench.importers.commits.expectations import (
    MAX_QUOTED,
    dropped_expectations,
    first_composed,
)
from pytest_agentbench.importers.commits.fix import (
    EXPLAINS,
    INSTRUCTS,
    PLAIN_WORDS,
    fix_of,
    sentences,
)
from pytest_agentbench.importers.commits.frame import description, is_brief, prose
from pytest_agentbench.importers.commits.omissions import listed
from pytest_agentbench.importers.commits.source import squeezed
from pytest_agentbench.text.strings import counted

LEAST_WORDS = 6
SUMMARY_WORDS = 60
MAX_COMMENT_WORDS = 19
MAX_REWRITTEN = 5
_NO_OUTCOME = re.compile(
    r"(?i)\b(improv|address|resolv|better|clarif|clean|well\b|enhanc|behaviou?r|regression|weird"
    r"|consisten|issue|bug|incorrect|some\b)\w*"
)
_KEYWORDS = " ".join([*keyword.kwlist, "const let var function require typeof throw func range"])
_LONG_LINE = re.compile(r"(?m)^.{2000}")
_COMMENT = re.compile(r"(?m)^[ \t]*(?:#|//)(.*)")


def doubts(instruction: str, edits: Edits) -> Iterator[str]:
    """Yield the signs that an instruction may be about the inside, or too brief for its change."""
    if hidden := fix_of(edits).hidden_in(prose(instruction)):
        yield f"It names parts of the code that the tests do not use: {listed(hidden)}."
    said, is_summary = description(instruction), is_brief(instruction, SUMMARY_WORDS)
    # A long report has room for such words in its symptom.
    hints = (
        each
        for each in sentences(said)[: None if is_summary else 1]
        if INSTRUCTS.match(each) or EXPLAINS.search(each)
    )
    if hint := next(hints, None):
        yield f"It may describe the fix, and not the symptom: `{hint:.200}`"
    if is_summary:
        yield from _of_a_summary(said, instruction, edits)


def _of_a_summary(said: str, instruction: str, edits: Edits) -> Iterator[str]:
    if (words := len(said.removeprefix("- ").split())) < LEAST_WORDS:
        yield f"It describes the change in {counted(words, 'word')}."
    if word := _NO_OUTCOME.search(said):
        yield f"It says `{word[0]}`, and may not say what should happen."
    comments = (text for e in edits.code if e.is_program for text in _COMMENT.findall(e.added))
    if (words := len(" ".join(comments).split())) > MAX_COMMENT_WORDS:
        yield f"It is brief, but the reference needs {words:,} words of comments."
    if dropped := dropped_expectations(edits):
        yield f"It may not say why existing tests stop expecting {listed(dropped)}."
    if (rewritten := _rewritten(edits)) > MAX_REWRITTEN:
        yield f"It is brief, but {rewritten:,} lines of existing tests change."
    is_long = any(len(each.text) > MAX_QUOTED for each in first_composed(edits, instruction))
    if is_long or any(_LONG_LINE.search(each.written) for each in edits.tests):
        yield "It is brief, but the tests expect a long text that it does not give."
    if shared := _shared_names(instruction, edits):
        yield f"The new tests and the reference both use what it does not name: {listed(shared)}."


def _rewritten(edits: Edits) -> int:
    """Count the lines that tests lose, but for imports and those that are laid out anew."""
    written = {squeezed(line) for each in edits.tests for line in each.written.split("\n")}
    removed = (line for each in edits.tests if each.is_program for line in each.removed)
    return sum(
        squeezed(line) not in written and not re.match(r"\W*$|\s*(import|from)\b|.*require\(", line)
        for line in removed
    )


def _shared_names(instruction: str, edits: Edits) -> list[str]:
    """Return what the new tests and code have in common. It tends to be an edge case."""
    in_code = names_in(line for each in edits.code for line in each.fresh_code)
    in_tests = names_in(line for each in edits.tests for line in each.new_code)
    known = names_in([instruction, PLAIN_WORDS, _KEYWORDS, *(each.before for each in edits.tests)])
    return sorted(name for name in (in_code & in_tests) - known if name[1:] and not name.isdigit())
