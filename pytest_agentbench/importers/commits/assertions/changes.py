"""The assertions and rows that a test file has, gains and loses."""

from collections.abc import Iterator
from difflib import get_close_matches
from functools import lru_cache

from pytest_agentbench.importers.commits.assertions.assertion import Assertion
from pytest_agentbench.importers.commits.assertions.brackets import Brackets
from pytest_agentbench.importers.commits.assertions.openings import openings
from pytest_agentbench.importers.commits.assertions.statements import statements
from pytest_agentbench.importers.commits.assertions.tables import rows
from pytest_agentbench.importers.commits.edits import Edit
from pytest_agentbench.importers.commits.source import Source, squeezed

MAX_COMPARED = 30
"""So many changed assertions in a test are a rewrite, in which none answers to another."""
MAX_LENGTH = 1000
"""A longer one is not compared, which takes quadratic time."""


@lru_cache(maxsize=16)
def assertions(source: Source) -> list[Assertion]:
    """Return the assertions and rows of a test file, in order."""
    file = Brackets(source)
    found = list(statements(source, file))
    found += rows(source, file, {line for each in found for line in each.lines})
    return sorted(found, key=lambda each: each.lines.start)


def new_assertions(edit: Edit) -> list[Assertion]:
    """Return those that a change writes, and does not just move or lay out differently."""
    return _only_in(edit.source, edit.old_source) if edit.is_program else []


def removed_assertions(edit: Edit) -> list[Assertion]:
    """Return those that it removes or changes."""
    return _only_in(edit.old_source, edit.source) if edit.is_program else []


def replaced_assertions(edit: Edit) -> Iterator[tuple[str, str]]:
    """Yield each that is gone, with the most similar new one in the same test."""
    gone = [each for each in removed_assertions(edit) if len(each.text) <= MAX_LENGTH]
    new = [each for each in new_assertions(edit) if len(each.text) <= MAX_LENGTH]
    before, after = ({name for _, name in openings(e)} for e in (edit.old_source, edit.source))
    added = sorted(after - before)[:MAX_COMPARED]
    for old in gone:
        # A test may be renamed for what it now expects.
        renamed = get_close_matches(old.test, added * (old.test not in after), n=1, cutoff=0.8)
        others = [each for each in new if each.test in (old.test, *renamed)]
        if len(texts := [each.text for each in others]) <= MAX_COMPARED:
            for match in get_close_matches(old.text, texts, n=1, cutoff=0.7):
                new.remove(others[texts.index(match)])
                yield old.text, match


@lru_cache(maxsize=16)
def _only_in(source: Source, other: Source) -> list[Assertion]:
    known = {(each.test, squeezed(each.text)) for each in assertions(other)}
    return [each for each in assertions(source) if (each.test, squeezed(each.text)) not in known]
