"""The rows of data that a test goes through."""

import re
from collections.abc import Container, Iterator
from functools import partial

from pytest_agentbench.importers.commits.assertions.assertion import Assertion
from pytest_agentbench.importers.commits.assertions.brackets import Brackets, Group
from pytest_agentbench.importers.commits.assertions.openings import name_at
from pytest_agentbench.importers.commits.source import Source

_PARAMETERS = rb"parametrize\([\s(),\[\]]*,\s*"
_ITERATES = rb"(?:\b(?:in|of|range)\s+|(?:entries|\.each)\(\s*|" + _PARAMETERS + rb")"
_GO_TYPE = re.compile(rb"(?:\[[.\w]*\]|map\[\w+\])\*?(struct ?|[\w.]+)$")
_FIELD = re.compile(r"""["']?(\w+)["']?\s*(?::|=(?!=))\s*(.*)""")
_LABEL = re.compile(r"(?i)(test_?)?(name|title|desc|description|id|it|label|scenario)")
_ANSWER = re.compile(r"(?i)exp|want|should|out|result|err|status|valid|ok$|msg|message")
_STRING = re.compile(r"""(["'`])(.*)\1""")


def rows(source: Source, file: Brackets, asserted: Container[int]) -> Iterator[Assertion]:
    """Yield the rows of a test file's tables, but for those on the lines of an assertion."""
    iterated = set(re.findall(_ITERATES + rb"(\w+)", file.bare))
    iterated.update(re.findall(rb"\b(\w+)\.forEach", file.bare))
    following = 0
    for start, group in sorted(file.groups.items()):
        line = file.line_at(start)
        if start >= following and line not in asserted and _is_table(file, group, iterated):
            test = name_at(source, line, is_decorator=b"parametrize" in file.before(start))
            yield from (_row(file, each, test) for each in file.items(group))
            following = group.end


def _is_table(file: Brackets, group: Group, iterated: set[bytes]) -> bool:
    """Whether a test goes through a group's items, here or by the name that it gives them."""
    # In Go, the fields of a struct stand between its name and its items.
    fields = file.closed_by(group.start - 1) if group.bracket == b"{" else None
    lead = file.before(fields or group.start)
    if group.bracket == b"{" and (kind := _GO_TYPE.search(lead)):
        if kind[1].startswith(b"struct") and not fields:
            return False
        lead = lead[: kind.start()]
    elif group.bracket != b"[":
        return b"parametrize" in lead and bool(re.search(_PARAMETERS + b"$", lead))
    if re.search(rb"\sfor\s", file.outside(range(group.start + 1, group.end - 1))):
        return False
    name = re.search(rb"(\w+)(: [^=\n]+)? :?= $", lead)
    return bool(
        re.search(_ITERATES + b"$", lead)
        or re.match(rb"\s*\.forEach", file.after(group.end))
        or (name and name[1] in iterated)
        or _is_grid(file, group)
    )


def _is_grid(file: Brackets, group: Group) -> bool:
    """Whether it is a list of lists, each on its own line, as a helper takes its examples."""
    starts = [each.start for each in file.items(group)]
    return len(starts) > 1 and all(re.search(rb"\n\s*\[$", file.before(at + 1)) for at in starts)


def _row(file: Brackets, span: range, test: str) -> Assertion:
    text, groups = file.text(span), file.within(span)
    is_record = groups and re.fullmatch(
        rb"(pytest\.param|\s*:)?\s*", file.bare[span.start : groups[0].start]
    )
    fields = list(map(file.text, file.items(groups[0]))) if is_record else []
    row = partial(Assertion, text=text, lines=file.lines(span), test=test, is_row=True)
    if len(fields) < 2:
        return row(expected="", inputs=text, masked=text)
    label, named, answers, unnamed = "", list[str](), list[str](), list[str]()
    for each in fields:
        if not (field := _FIELD.match(each)):
            unnamed.append(each)
        elif _LABEL.fullmatch(field[1]) and (string := _STRING.fullmatch(field[2])):
            label = string[2]
        elif field[1] != "marks":
            (answers if _ANSWER.match(field[1]) else named).append(each)
    # By custom, what comes out is last.
    if unnamed[1:] and not answers:
        answers, unnamed[-1] = [unnamed[-1]], "…"
    inputs = ", ".join(unnamed + named)
    masked = f"{groups[0].bracket.decode()}{inputs}{text[-1]}"
    return row(expected=", ".join(answers), inputs=inputs, masked=masked, label=label)
