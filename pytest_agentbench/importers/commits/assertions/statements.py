"""The statements with which a test checks a result."""

import re
from collections.abc import Iterator

from pytest_agentbench.importers.commits.assertions.assertion import Assertion
from pytest_agentbench.importers.commits.assertions.brackets import Brackets, Group
from pytest_agentbench.importers.commits.assertions.literals import values_in
from pytest_agentbench.importers.commits.assertions.openings import name_at
from pytest_agentbench.importers.commits.source import Source

_ASSERTS = re.compile(
    r"^\s*((await|return|with) )?(\w+\.)*\.?(assert\b|(assert|expect|check[A-Z])\w*!?[(.]"
    r"|require\.|raises\(|warns\(|t\.(is|not|equal|same|deep))|\.should\b|\)\.expect\("
    r"|^\s*for \(.*\) +(assert|expect)[.(]"
)
_SETS_ASIDE = re.compile(r"\s*((const|let|var) )?(expect|want)\w* :?= ")
_GUARDS = re.compile(
    r"\s*(} else )?if (.*\n\s*[tb]\.(Error|Fatal|Fail)|.{,300}[!=]=.{,300}\s+throw )"
)
_COMPARES = re.compile(
    rb"(?i)\b(assert|require)\.\w+$|\.(is|not|be|same|property|members|keys)$"
    rb"|(assert|expect|equal|eql|match|contain|include|throw|raises|prefix|suffix)\w*!?$"
    rb"|(?-i:(check|\.to)[A-Z]\w*|\.(start|end)s?With)$"
)
_LOOP = re.compile(rb"\s*for \(.*?\) +(?=assert|expect)")
_TAKES_ONE = re.compile(rb"(assert|ok|True|False|Nil|None|Empty|\.(No)?Error)$")
_CLOSURE = re.compile(rb"(async )?(func(tion)? ?\w*\(\)|\(\) =>|lambda:)")
_ATTRIBUTE = re.compile(r"(?<![\w.])[a-z_]\w*(?:\.(?!should\b|to\b)\w+)+(?![\w(])")
_VARIABLE = re.compile(
    r"(?<![\w.])(?!(?:assert|await|return|if|else|not|is|in|t|true|false|null|nil|undefined|done)\b)"
    r"[a-z_]\w*(?![\w.(:])"
)
_ANSWERS = re.compile(
    r"(?i)(\w+\.)?(exp|want)|(map|new|func)\b|(assert|require|http|errors|fmt|pytest|Buffer|path)\."
)
_READS = re.compile(r"(?i)[\w.]+\[|len\(|[\w.]*\.(get|has|count|index|split|join|replace)\(")


def statements(source: Source, file: Brackets) -> Iterator[Assertion]:
    """Yield the assertions of a test file, in order."""
    following = 0
    for index, line in enumerate(source.bare):
        is_guard = _GUARDS.match("\n".join(source.bare[index : index + 2]))
        if index >= following and (is_guard or _ASSERTS.search(line) or _SETS_ASIDE.match(line)):
            found = _assertion(file, index, name_at(source, index))
            following = found.lines.stop
            yield found


def _assertion(file: Brackets, line: int, test: str) -> Assertion:
    whole = file.statement_at(line)
    loop = _LOOP.match(file.bare, whole.start, whole.stop)
    start = loop.end() if loop else whole.start
    lead = f"{file.text(range(whole.start, start))} ".lstrip()
    span, closing = _without_message(file, range(start, whole.stop))
    text, uses = file.text(span) + closing, list(_uses(file, span))
    starts, ends = [span.start, *(e.end for e in uses)], [*(e.start for e in uses), span.stop]
    expected = " ".join(map(file.text, map(range, starts, ends)))
    calls = [call for each in uses if (call := _call(file, each))]
    bare = file.bare[span.start : span.stop].decode(errors="replace")
    names = [*_ATTRIBUTE.findall(bare), *_VARIABLE.findall(bare)]
    subjects = (each for each in (*calls, *names) if not _ANSWERS.match(each))
    subject = "" if _SETS_ASIDE.match(text) else _closure(file, span) or next(subjects, "")
    has_inputs = subject in calls and values_in(subject) and not _READS.match(subject)
    return Assertion(
        text=text,
        lines=file.lines(whole),
        test=test,
        expected=expected,
        inputs=subject if has_inputs else "",
        masked="with observe():" if text.startswith("with ") else f"{lead}observe({subject})",
    )


def _uses(file: Brackets, span: range) -> Iterator[Group]:
    """Yield the arguments and subscripts that go to the code under test, and to no comparison."""
    pending = file.within(span)[::-1]
    while pending:
        group = pending.pop()
        lead = file.before(group.start)
        is_use = group.bracket != b"{" and re.search(rb"[\w)\]]$", lead) and group.end <= span.stop
        if is_use and (group.bracket == b"[" or not _COMPARES.search(lead)):
            yield group
        else:
            pending += file.within(range(group.start + 1, min(group.end, span.stop)))[::-1]


def _call(file: Brackets, arguments: Group) -> str:
    name = re.search(rb"(?<![\w.)\]])[\w.]+$", file.before(arguments.start))
    return file.text(range(arguments.start - len(name[0]), arguments.end)) if name else ""


def _closure(file: Brackets, span: range) -> str:
    """Return the function that an assertion runs, to see whether it fails."""
    items = (each for group in file.within(span)[:1] for each in file.items(group))
    return next((file.text(e) for e in items if _CLOSURE.match(file.after(e.start))), "")


def _without_message(file: Brackets, span: range) -> tuple[range, str]:
    """Cut off what an assertion says when it fails, which often explains the code's inside.

    Return the rest, and the bracket that it then lacks.
    """
    if message := re.match(rb"(?s)\s*assert .*?,", file.outside(span)):
        return range(span.start, span.start + message.end() - 1), ""
    calls = file.within(span)
    if len(calls) == 1 and calls[0].bracket == b"(":
        called = file.bare[span.start : calls[0].start]
        needed = 1 if _TAKES_ONE.search(called) else 2
        needed += file.after(calls[0].start).startswith(b"(t,")
        is_plain = re.search(rb"assert|require", called) and not re.search(rb"aises|Warns", called)
        for comma in calls[0].commas[needed - 1 : needed] if is_plain else ():
            if re.match(r"""["'`]\S+ \S""", file.text(range(comma + 1, span.stop))):
                return range(span.start, comma), ")"
    return span, ""
