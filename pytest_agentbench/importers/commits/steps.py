"""What a change's new tests do, without what they expect: the steps that show the symptom."""

import re
import textwrap
from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby, pairwise, takewhile

from pytest_agentbench.importers.commits.assertions.assertion import Assertion
from pytest_agentbench.importers.commits.assertions.changes import assertions
from pytest_agentbench.importers.commits.assertions.openings import openings
from pytest_agentbench.importers.commits.edits import Edit, Edits
from pytest_agentbench.importers.commits.source import Source, squeezed

MAX_LINES = 40
MAX_WIDTH = 200
_NAMES_A_VALUE = re.compile(
    r"""\s*(?:const |let |var )?(\w+) :?= (-?\d[\w.]*|[br]?(["'`]).*\3|\[.*\]|{.*});?"""
)


def new_steps(edits: Edits) -> list[tuple[str, str]]:
    """Return the names and steps of as many whole tests as there is room for, new ones first."""
    tests = [test for edit in edits.tests if edit.is_program for test in _changed(edit)]
    found, room = [], MAX_LINES
    for _, name, lines in sorted(tests, key=lambda each: each[0]):
        if len(lines) <= room and max(map(len, lines)) <= MAX_WIDTH:
            found.append((name, textwrap.dedent("\n".join(lines))))
            room -= len(lines)
    return found


def _changed(edit: Edit) -> Iterator[tuple[bool, str, list[str]]]:
    """Yield whether the start has a test, its name and its steps, if the start lacks those."""
    old = {squeezed("".join(_steps(edit.old_source, body))) for _, body in _bodies(edit.old_source)}
    names = {name for _, name in openings(edit.old_source)}
    for name, body in _bodies(edit.source):
        lines = [] if edit.new_lines.isdisjoint(body) else _steps(edit.source, body)
        does_something = any(line.strip() != "observe()" for line in lines)
        if does_something and squeezed("".join(lines)) not in old:
            yield name in names, name, lines


def _bodies(source: Source) -> Iterator[tuple[str, list[int]]]:
    """Yield each test's name and lines. A group's tests are given one by one."""
    end = len(source.bare)
    for (start, name), (following, _) in pairwise([*openings(source), (end, "")]):
        depth, lines = _indent(source.bare[start]), range(start + 1, min(following + 1, end))
        if source.bare[start].rstrip().endswith((",", "(")) and "def " in source.bare[start]:
            last = next((n for n in lines if source.bare[n].rstrip().endswith(":")), start)
            lines = range(last + 1, lines.stop)
        inside = (not source.bare[n].strip() or _indent(source.code[n]) > depth for n in lines)
        body = list(lines[: len(list(takewhile(bool, inside)))])
        if body and following not in body:
            yield name, body


def _steps(source: Source, body: list[int]) -> list[str]:
    checks = _checks(source)
    lines, block = [], None
    for index in body:
        line = source.code[index].rstrip()
        here = checks.get(index, [])
        if block is not None:
            # What a test reports when its check fails, down to the closing brace.
            block = None if re.match(r"\s*}$", line) and _indent(line) <= block else block
        elif line and (masked := _masked(line, index, here)):
            lines.append(masked)
            block = _indent(line) if here and re.match(r"(} else )?if .*{$", here[0].text) else None
    code = "\n".join(lines)
    return [line for line, _ in groupby(lines) if not _is_answer(line, code)]


def _masked(line: str, index: int, checks: list[Assertion]) -> str:
    """Return a line without its answers, or nothing if it only continues an assertion or a row."""
    if all(each.is_row and len(each.lines) == 1 and each.text in line for each in checks):
        for row in checks:
            line = line.replace(row.text, row.masked)
        return line
    starting = [each.masked + "," * each.is_row for each in checks if each.lines[0] == index]
    return line[: _indent(line)] + " ".join(starting) if starting else ""


def _is_answer(line: str, code: str) -> bool:
    """Whether a line names a value that only the assertions use."""
    named = _NAMES_A_VALUE.fullmatch(line)
    return bool(named and len(re.findall(rf"\b{named[1]}\b", code)) == 1)


@lru_cache(maxsize=2)
def _checks(source: Source) -> dict[int, list[Assertion]]:
    by_line: dict[int, list[Assertion]] = {}
    for each in assertions(source):
        for line in each.lines:
            by_line.setdefault(line, []).append(each)
    return by_line


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
