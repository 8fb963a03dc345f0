"""New messages and types of error that a change's tests spell out, and that nobody could guess."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher

from pytest_agentbench.importers.commits.assertions.openings import is_title
from pytest_agentbench.importers.commits.edits import Edit, Edits
from pytest_agentbench.importers.commits.source import GAP

MAX_TEXTS = 12
MAX_LENGTH = 300
"""A longer string is a script or a template, and so a piece of the solution."""
_WORD = re.compile(r"\w+(?:['-]\w+)*")
_IMPORT = re.compile(r"(\b(from|import)|\b(require|import)\(|\bimport \([\w\s\"./-]*)$")
_ERROR = re.compile(r"\b(?:[A-Z]\w*(?:Error|Exception|Warning|Exit)|Err[A-Z]\w*|EOF)\b")
_EXPECTED = re.compile(r"\b(?:raises|warns|assert(?:Raises|Warns)\w*)\(\s*(?:\w+\.)*([A-Z]\w*)")
_NOT_RAISING = re.compile(r"\s*(except|import|from|class)\b|.*\b(catch|instanceof|isinstance)\b")


def expected_texts(edits: Edits) -> list[str]:
    """Return the new strings of the code that the new tests repeat, as far as they can be given."""
    return [text for text in repeated_texts(edits) if len(text) <= MAX_LENGTH][:MAX_TEXTS]


def instance_of(text: str, edits: Edits) -> list[str]:
    """Return a string of the new tests that shows how a text's gaps are filled, if one does."""
    if GAP not in text:
        return []
    words = _WORD.findall(text)
    strings = (each for edit in edits.tests for each in _new_strings(edit))
    filled = [e for e in strings if len(e) <= MAX_LENGTH and e not in text and GAP not in e]
    shared = {each: sum(map(len, _phrases(words, _WORD.findall(each)))) for each in filled}
    return sorted(filter(shared.get, shared), key=lambda each: -shared[each])[:1]


def repeated_texts(edits: Edits) -> dict[str, list[str]]:
    """Return each new string of the code with those of its phrases that the new tests repeat."""
    texts = {text for edit in edits.tests for text in _new_strings(edit)}
    tests = [_WORD.findall(text) for text in sorted(texts)]
    spelt = {" ".join(words) for words in tests}
    old = spaced(" ".join(edit.before for edit in edits.code))
    # A string that names a function which the code calls only asks whether a library has it.
    called = {name for e in edits.code for name in re.findall(r"\.(\w+)\(", "".join(e.new_code))}
    found = {}
    for text in dict.fromkeys(text for edit in edits.code for text in _new_strings(edit)):
        if text in called and re.search("[a-z][A-Z_]", text):
            continue
        words = _WORD.findall(text)
        whole = " ".join(words)
        shared = [whole] if whole in spelt and len(whole) > 2 else []
        shared += (phrase for other in tests for phrase in _phrases(words, other))
        if new := [phrase for phrase in dict.fromkeys(shared) if f" {phrase} " not in old]:
            found[text] = new
    return found


def expected_errors(edits: Edits) -> list[str]:
    """Return the types of error or warning that the change starts to raise and its tests name."""
    written = "\n".join(line for each in edits.tests for line in each.new_code)
    written = re.sub(r"\b(raise|throw new) [\w.]+", "", written)
    named = {*_ERROR.findall(written), *_EXPECTED.findall(written)}

    def uses(name: str, lines: list[str]) -> int:
        spelt = (re.sub(r"^\s*assert ", "AssertionError ", line) for line in lines)
        having = (line for line in spelt if name in line and not _NOT_RAISING.match(line))
        return sum(len(re.findall(rf"\b{name}\b", line)) for line in having)

    return sorted(
        name
        for name in named
        if any(uses(name, each.new_code) > uses(name, each.old_code) for each in edits.code)
    )


def spaced(text: str) -> str:
    """Return the words of a text, each between spaces, so that a phrase can be looked for."""
    return f" {' '.join(_WORD.findall(text))} "


def _phrases(ours: list[str], theirs: list[str]) -> Iterator[str]:
    if len(set(ours).intersection(theirs)) > 1:
        for start, _, size in SequenceMatcher(None, ours, theirs, False).get_matching_blocks():
            if size > 1:
                yield " ".join(ours[start : start + size])


def _new_strings(edit: Edit) -> Iterator[str]:
    if edit.is_snapshot:
        yield from edit.added.split("\n")
        return
    for each in edit.source.strings:
        is_new = not edit.new_lines.isdisjoint(each.lines)
        if is_new and not is_title(each) and not _IMPORT.search(each.before):
            yield each.text
