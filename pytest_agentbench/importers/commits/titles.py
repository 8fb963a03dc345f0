"""What a change's new tests say of themselves in words."""

import ast
import re
from collections import Counter
from collections.abc import Iterable, Iterator

from pytest_agentbench.importers.commits.assertions.changes import assertions, new_assertions
from pytest_agentbench.importers.commits.assertions.openings import (
    OPENS_A_GROUP,
    TEST_NAME,
    is_title,
)
from pytest_agentbench.importers.commits.declarations import declarations
from pytest_agentbench.importers.commits.edits import Edits
from pytest_agentbench.importers.commits.source import GAP, Source, parsed

MIN_WORDS = 3
"""A shorter title is a label, which says nothing without its test."""


def new_titles(edits: Edits) -> list[str]:
    """Return the titles of the tests, and the labels of the rows, that the change adds."""
    found: list[tuple[str, str]] = []
    for edit in (each for each in edits.tests if each.is_program):
        old, new = Counter(_titles(edit.old_source)), Counter(_titles(edit.source))
        # A test that is copied into a new group tests something new. One that is moved does not.
        moved = {title for _, title in old - new}
        found += (each for each in new - old if each[1] not in moved)
        labels = {each.label for each in assertions(edit.old_source)}
        found += ((e.test, e.label) for e in new_assertions(edit) if e.label not in labels)
    return _telling(f"{group}: {title}" if group else title for group, title in found if title)


def new_summaries(edits: Edits) -> list[str]:
    """Return the first paragraphs of the new tests' docstrings or doc comments."""
    old = {text for each in edits.held_out for text in _summaries(each.path, each.before)}
    new = (text for each in edits.tests for text in _summaries(each.path, each.after))
    return _telling(each for each in new if each not in old)


def new_names(edits: Edits) -> list[str]:
    """Return the names of the new test functions, where they are long enough to say something."""
    old = {name for each in edits.held_out for name in TEST_NAME.findall(each.before)}
    new = (name for each in edits.tests for name in TEST_NAME.findall(each.written))
    return [
        name
        for name in dict.fromkeys(new)
        if name not in old and len(re.findall(r"[A-Z]?[a-z]+", name)) > MIN_WORDS
    ]


def _telling(titles: Iterable[str]) -> list[str]:
    return [e for e in dict.fromkeys(titles) if len(e.replace(GAP, "").split()) >= MIN_WORDS]


def _summaries(path: str, text: str) -> Iterator[str]:
    if path.endswith(".py"):
        for node in ast.walk(parsed(text)):
            if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and node.name[:4] == "test":
                yield " ".join((ast.get_docstring(node) or "").partition("\n\n")[0].split())
    for each in declarations(path, text).values() if path.endswith(".go") else ():
        if each.name.startswith("Test"):
            yield " ".join(each.doc.removeprefix(each.name).partition("\n\n")[0].split())


def _titles(source: Source) -> Iterator[tuple[str, str]]:
    """Yield each test's title, after that of the groups that it is in."""
    groups: dict[int, str] = {}
    for string in filter(is_title, source.strings):
        line = source.code[string.lines[0]]
        depth, title = len(line) - len(line.lstrip()), " ".join(string.text.split())
        groups = {indent: name for indent, name in groups.items() if indent < depth}
        if OPENS_A_GROUP.search(string.before):
            groups[depth] = title
        else:
            yield ", ".join(list(groups.values())[-2:]), title
