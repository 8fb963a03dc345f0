"""The inputs and values of a change's tests that nobody could guess."""

import re
from collections.abc import Iterable, Iterator

from pytest_agentbench.importers.commits.assertions.assertion import Assertion
from pytest_agentbench.importers.commits.assertions.changes import (
    assertions,
    new_assertions,
    removed_assertions,
    replaced_assertions,
)
from pytest_agentbench.importers.commits.assertions.literals import (
    strings_in,
    values_in,
    without_strings,
)
from pytest_agentbench.importers.commits.edits import Edit, Edits
from pytest_agentbench.importers.commits.source import squeezed

MAX_QUOTED = 300
"""No instruction quotes a longer assertion or row."""
_CONSTANT = re.compile(r"\b(?:null|[2-9]|\d\d+|[A-Z][A-Z_]{2,}|(?:Status|Err)[A-Z]\w+)\b")


def changed_expectations(edits: Edits) -> list[tuple[str, str]]:
    """Return each assertion or row of data whose values change, before and after.

    The agent sees the old one, and would take it for a demand.
    """
    pairs = (pair for edit in edits.tests for pair in replaced_assertions(edit))
    # One of a kind says what becomes of the others.
    kinds: dict[object, tuple[str, str]] = {}
    for old, new in pairs:
        if (before := values_in(old)) != (after := values_in(new)):
            kinds.setdefault((frozenset(before - after), frozenset(after - before)), (old, new))
    return list(kinds.values())


def dropped_expectations(edits: Edits) -> list[str]:
    """Return the assertions that are gone with nothing like them in their place."""
    changed = {old for edit in edits.tests for old, _ in replaced_assertions(edit)}
    new = {squeezed(each.text) for edit in edits.tests for each in new_assertions(edit)}
    gone = (each.text for edit in edits.tests for each in removed_assertions(edit))
    return [
        each for each in dict.fromkeys(gone) if each not in changed and squeezed(each) not in new
    ]


def novel_expectations(edits: Edits, said: str) -> list[Assertion]:
    """Return the new assertions about a value that neither an instruction nor an input gives.

    That is a word that the start does not have, such as a month's name in a date, or anything that
    the reference spells out, and so chooses.
    """
    written = "\n".join(each.written for each in edits.code)
    replaced = "\n".join(line for each in edits.code for line in each.removed)
    chosen = _marks(written) - _marks(replaced)
    usual = _words(each.before for each in (*edits.code, *edits.held_out))
    found = []
    for edit in edits.tests:
        new = new_assertions(edit)
        given = "\n".join([said, *_inputs(edit, new)])
        known, stated = usual | _words([given]), set(re.findall(r"\\[tnr]|\w+", given))
        for each in new:
            words = _words(strings_in(each.expected) + _CONSTANT.findall(each.expected)) - known
            marks = (_marks(each.expected) & chosen) - stated
            # One of a kind shows the form, and the others stay hidden.
            if (words or marks) and squeezed(each.text) not in squeezed(said):
                found.append(each)
                known, stated = known | words, stated | marks
        said += " ".join(each.text for each in found)
    return found


def first_composed(edits: Edits, said: str) -> list[Assertion]:
    """Return the first new assertion about a text that the code puts together in a new way."""
    for edit in edits.tests:
        new = new_assertions(edit)
        known = "\n".join([said, edit.before, *_inputs(edit, new), *(e.before for e in edits.code)])
        for each in new:
            texts = (text[1:-1] for text in strings_in(each.expected))
            if any(re.search(r"\w\W+\w", text) and text not in known for text in texts):
                return [each]
    return []


def new_inputs(edits: Edits, said: str) -> list[Assertion]:
    """Return the new assertions and rows whose inputs an instruction lacks: its edge cases."""
    old = {"", *(each.inputs for edit in edits.tests for each in removed_assertions(edit))}
    new = (each for edit in edits.tests for each in new_assertions(edit) if each.inputs not in old)
    return list({each.inputs: each for each in new if not _is_given(each, said)}.values())


def _is_given(row: Assertion, said: str) -> bool:
    values = values_in(row.inputs)
    is_quoted = any(len(each) > 3 and each in said for each in (row.text, row.label, row.masked))
    is_switch = values <= {"True", "False", "true", "false"}
    # A short value is found in any text.
    is_spelt = all(len(each) > 2 and each in said for each in values)
    return is_quoted or f"`{row.inputs}`" in said or bool(values and (is_switch or is_spelt))


def _inputs(edit: Edit, new: list[Assertion]) -> Iterator[str]:
    """Yield the code of the changed tests, but for what they expect."""
    if not new:
        return
    checked = {line for each in assertions(edit.source) for line in each.lines}
    yield from (edit.source.code[line] for line in sorted(edit.new_lines - checked))
    for each in new:
        expected = values_in(each.expected)
        yield from (value for value in values_in(each.text) if value not in expected)


def _words(texts: Iterable[str]) -> set[str]:
    spaced = (re.sub(r"\\\w", " ", text.lower()) for text in texts)
    return {word for text in spaced for word in re.findall(r"[a-z]{3,}", text)}


def _marks(code: str) -> set[str]:
    """Return the constants of some code, and the words and tabs in its strings."""
    spelt = (re.sub(r"\$?\{\w[^{}:]*\}|%\w|\\[^t]", " ", each) for each in strings_in(code))
    words = {word for each in spelt for word in re.findall(r"\\t|[A-Za-z]\w+", each)}
    return words | set(_CONSTANT.findall(without_strings(code)))
