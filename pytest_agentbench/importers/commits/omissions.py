"""What a change's tests need and its instruction does not say."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import PurePosixPath

from pytest_agentbench.importers.commits.assertions.literals import values_in
from pytest_agentbench.importers.commits.edits import Edits, names_in
from pytest_agentbench.importers.commits.expectations import (
    changed_expectations,
    new_inputs,
    novel_expectations,
)
from pytest_agentbench.importers.commits.frame import description, is_brief, prose
from pytest_agentbench.importers.commits.interface import interface_of
from pytest_agentbench.importers.commits.roles import role_of
from pytest_agentbench.importers.commits.source import GAP
from pytest_agentbench.importers.commits.wording import expected_errors, repeated_texts, spaced
from pytest_agentbench.text.strings import counted

MAX_SHOWN = 8
MAX_LOOKUPS = 30
LEAST_WORDS = 5
ENOUGH_WORDS = 100
"""For a change of any size."""
MAX_BRANCHES = 4
MAX_LINES = 20
MAX_ROWS = 2
_BRANCH = re.compile(r"\b(if|elif|case|except|catch|or|and)\b|&&|\|\|")
_CHORE = re.compile(
    r"(?i)(refactor\w*|chores?|style|build|ci|lint|clean ?up|simplify|rewrite|perf)\b"
)
_REVERTS = re.compile(r"(?im)^(\S+: )?(this )?(partial(ly)? )?revert(s|ed)?\b")
_SPY = re.compile(
    r"\b(?:mock\.patch|mocker\.\w+|patch\.object|(?<!\.)patch(?=\()|assert_(?:called|any_call|has_calls)\w*"
    r"|monkeypatch\.setattr|call_args\w*|(?:jest|vi)\.mock)\b"
)
_MEMBER = re.compile(r"(?<!\.)\.([A-Za-z_$][\w$]*)|[({,]\s*([A-Za-z_$][\w$]*)\s*(?::|=(?![=>]))")


def omissions(instruction: str, edits: Edits) -> Iterator[str]:
    """Yield the names, strings and types of error that only the reference has."""
    said, phrases = names_in([instruction]), spaced(instruction.replace("\\n", " "))
    if names := _unknown_names(edits, said):
        yield f"The tests use names that it does not give: {listed(names)}."
    texts = [
        max(missing, key=len)
        for text, shared in repeated_texts(edits).items()
        if (missing := [each for each in shared if not re.search(_whole(each, text), phrases)])
    ]
    if texts:
        yield f"The tests expect strings that it does not give: {listed(texts)}."
    changed = (
        new
        for old, new in changed_expectations(edits)
        if any(each not in instruction for each in values_in(new) - values_in(old))
    )
    novel = novel_expectations(edits, "\n".join([instruction, *texts]))
    if values := [*changed, *(each.text for each in novel)]:
        yield f"The tests expect values that it does not give: {listed([*dict.fromkeys(values)])}."
    if edits.tests and not any(each.is_program or each.is_snapshot for each in edits.tests):
        yield f"The tests change only in data: {listed([each.path for each in edits.tests])}."
    if spies := _spies(edits):
        yield f"The tests watch which calls the code makes: {listed(spies)}."
    if errors := [each for each in expected_errors(edits) if each not in said]:
        yield f"The tests expect types of error that it does not give: {listed(errors)}."


def vagueness(instruction: str, edits: Edits) -> Iterator[str]:
    """Yield the signs that an instruction says less than its tests ask."""
    said = re.sub(r"(?m)https?://\S+|^(fix|feat|perf)\b(?=[(:!])", "", _prose(instruction, edits))
    # A changelog often repeats the subject, and titles repeat each other.
    words = len(set(re.findall(r"[^\W\d_]{2,}[\w'-]*(?:\.\w+)*", said.lower())))
    if words < LEAST_WORDS:
        yield f"It has only {counted(words, 'different word')}."
    is_summary = is_brief(instruction, ENOUGH_WORDS)
    if is_summary and (size := _size(edits)):
        yield f"It is brief, but the reference {size}."
    if edits.tests and _CHORE.match(description(instruction)):
        yield "It calls the change a chore or a refactoring, but tests change with it."
    if _REVERTS.search(said):
        yield "It asks to revert earlier work, which the agent cannot see."
    if bare := _undescribed(said, edits):
        yield f"It does not say what these new names are for: {listed(bare)}."
    if is_summary and len(rows := [e.inputs for e in new_inputs(edits, instruction)]) > MAX_ROWS:
        yield f"The tests try {len(rows):,} inputs that it does not give: {listed(rows)}."


def _prose(instruction: str, edits: Edits) -> str:
    """Leave out our own headings, and the signatures and texts, which say nothing of behaviour."""
    declared = (each for found in interface_of(edits).public.values() for each in found)
    given = (text for each in declared for text in (each.signature, each.within))
    stubs = {line.strip(" .") for text in given for line in text.split("\n")}
    lines = (line for line in instruction.split("\n") if line.strip(" .") not in stubs)
    return re.sub(r"(?m)^- `(test_|Test)\w+`$", "", prose("\n".join(lines)))


def _size(edits: Edits) -> str:
    """Say how a change is too large for a summary to cover it, if it is."""
    new = [line for each in edits.code for line in each.fresh_code]
    if (branches := len(_BRANCH.findall("\n".join(new)))) > MAX_BRANCHES:
        return f"has {branches:,} new conditions"
    lines = max(len(new), sum(len(each.lost_code) for each in edits.code))
    return f"changes {lines:,} lines of code" if lines > MAX_LINES else ""


def _spies(edits: Edits) -> list[str]:
    """Return the means by which new tests replace or watch a part of the code."""
    gained, lost = Counter[str](), Counter[str]()
    for edit in edits.tests:
        gained.update(_SPY.findall("\n".join(edit.new_code)))
        lost.update(_SPY.findall("\n".join(edit.old_code)))
    return sorted(gained - lost)


def _undescribed(text: str, edits: Edits) -> list[str]:
    """Return the new names that the tests use, of which there is a signature and nothing more."""
    new = [each for found in interface_of(edits).new.values() for each in found]
    said = set(_parts(text))
    told = {each.name for each in new if each.doc}
    owners = {each.owner for each in new}
    names = {each.name for each in new if not told & {each.name, each.owner}} - owners
    bare = sorted(name for name in names if not said.issuperset(_parts(name)))
    # A name that is only moved, exported or overridden is known from the start.
    return [
        name
        for name in bare[:MAX_LOOKUPS]
        if not (name.startswith("__") or name == "constructor" or _is_at_start(name, edits))
    ]


def _parts(text: str) -> list[str]:
    return [each.lower().rstrip("s") for each in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", text)]


def listed(items: list[str]) -> str:
    """Return the first few of some names or phrases, each quoted."""
    more = f" and {len(items) - MAX_SHOWN} more" if len(items) > MAX_SHOWN else ""
    return ", ".join(f"`{each:.80}`" for each in items[:MAX_SHOWN]) + more


def _whole(phrase: str, text: str) -> str:
    """Return a pattern for a phrase of a text, in which anything short may fill the text's gaps."""
    space = r" (?:\S+ ){0,3}" if GAP in text else " "
    return rf"(?<!\w){space.join(map(re.escape, phrase.split()))}(?!\w)"


def _unknown_names(edits: Edits, said: set[str]) -> list[str]:
    interface = interface_of(edits)
    declared = {each.name for found in interface.new.values() for each in found}
    declared |= {re.split(r"[. ]", each)[-1] for each in interface.private}
    written = "\n".join(line for each in edits.tests for line in each.new_code)
    supplied = "\n".join(line for each in edits.code for line in each.new_code)
    # An option or an attribute need not be declared: the code may just read it.
    members = {name for pair in _MEMBER.findall(written) for name in pair if name}
    keys = {each.text for edit in edits.code for each in edit.source.strings}
    shared = members & (names_in([supplied]) | keys)
    # Where both take a name from the same object, that is a library's.
    shared -= {name for _, name in _qualified(written) & _qualified(supplied)}
    modules = {PurePosixPath(each.path).stem for each in edits.code if each.status == "A"}
    shared |= modules & names_in(each.imports for each in edits.tests)
    shared -= said | names_in(each.before for each in (*edits.code, *edits.held_out))
    new = (name for name in sorted(shared)[:MAX_LOOKUPS] if not _is_at_start(name, edits))
    return sorted({*(declared - said - {"__init__", "__call__", "constructor"}), *new})


def _qualified(code: str) -> set[tuple[str, str]]:
    return set(re.findall(r"([\w$]+)\.(?=([\w$]+))", code))


def _is_at_start(name: str, edits: Edits) -> bool:
    paths = edits.clone.files_with(name, edits.change.start)
    return any(role_of(path) in ("code", "test") for path in paths)
