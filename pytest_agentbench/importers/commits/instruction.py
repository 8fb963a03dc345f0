"""Writing an instruction from what a change's author said about it. The diff is never shown."""

import json
import textwrap
from collections.abc import Iterable, Iterator
from itertools import groupby

from pytest_agentbench.importers.commits import frame
from pytest_agentbench.importers.commits.declarations import Declaration
from pytest_agentbench.importers.commits.edits import Edits, names_in
from pytest_agentbench.importers.commits.expectations import (
    MAX_QUOTED,
    changed_expectations,
    first_composed,
    new_inputs,
    novel_expectations,
)
from pytest_agentbench.importers.commits.fix import Fix, fix_of
from pytest_agentbench.importers.commits.interface import Interface, changed_docs
from pytest_agentbench.importers.commits.links import without_links
from pytest_agentbench.importers.commits.message import message_for
from pytest_agentbench.importers.commits.notes import (
    MAX_ENTRIES,
    MAX_PART,
    changelog_entries,
    manual_paragraphs,
)
from pytest_agentbench.importers.commits.steps import new_steps
from pytest_agentbench.importers.commits.titles import new_names, new_summaries, new_titles
from pytest_agentbench.importers.commits.wording import expected_errors, expected_texts, instance_of
from pytest_agentbench.text.strings import clipped, printable

MAX_DOC = 1500
MAX_TITLES = 40
MAX_EXAMPLES = 6
MAX_INPUTS = 12


def instruction_for(edits: Edits, interface: Interface) -> str:
    """Return the instruction, or nothing if the author said nothing."""
    fix, entries = fix_of(edits), changelog_entries(edits)
    if entries:
        # An entry is for users. The message repeats it, or tells colleagues the cure.
        parts = [frame.CHANGELOG, clipped("\n".join(entries), MAX_PART)]
    elif message := message_for(edits.change, fix):
        parts = [clipped(message, MAX_PART)]
    else:
        return ""
    if manual := manual_paragraphs(edits):
        parts += [frame.MANUAL, _quoted(manual)]
    for name, doc in list(changed_docs(edits).items())[:MAX_ENTRIES]:
        doc = without_links(clipped(doc, MAX_DOC))
        parts += [f"The documentation of `{name}` will say:", _quoted(doc)]
    parts += _words_of_tests(edits, fix)
    if interface.public:
        parts.append(frame.INTERFACE)
        documented = set[str]()
        for path, declared in interface.public.items():
            stubs = "\n".join(_stubs(declared, path.endswith(".py"), documented))
            parts += [f"In `{path}`:", textwrap.indent(stubs, "    ")]
    said = "\n".join(parts)
    if errors := [each for each in expected_errors(edits) if each not in names_in([said])]:
        parts.append(f"Tests expect these types of error or warning: {', '.join(errors)}.")
    texts = (each for each in expected_texts(edits) if each not in said)
    parts += _section(frame.TEXTS, (_text(each, edits) for each in texts))
    parts += _values_of_tests(edits, "\n".join(parts))
    return printable("\n\n".join(filter(None, parts))) + "\n"


def _words_of_tests(edits: Edits, fix: Fix) -> Iterator[str]:
    """Yield what the new tests say of the behaviour."""
    titles = (without_links(each[:MAX_DOC]) for each in new_titles(edits)[:MAX_TITLES])
    summaries = (without_links(each[:MAX_DOC]) for each in new_summaries(edits)[:MAX_TITLES])
    safe = (each for each in summaries if not fix.is_hinted_by(each))
    yield from _section(frame.TITLES, [*titles, *safe])
    yield from _section(frame.NAMES, (f"`{each}`" for each in new_names(edits)[:MAX_TITLES]))


def _values_of_tests(edits: Edits, said: str) -> Iterator[str]:
    """Yield what the tests do, and of what they expect only as much as nobody could guess."""
    changed = [pair for pair in changed_expectations(edits) if len(pair[1]) <= MAX_QUOTED]
    lines = [f"`{old}` becomes `{new}`" for old, new in changed[:MAX_EXAMPLES]]
    yield from _section(frame.CHANGED, lines)
    said = "\n".join([said, *lines])
    novel = novel_expectations(edits, said) or first_composed(edits, said)
    novel = [each for each in novel if len(each.text) <= MAX_QUOTED]
    lines = [f"As in `{each.text}`{_from(each.test)}" for each in novel[:MAX_EXAMPLES]]
    yield from _section(frame.EXAMPLES, lines)
    steps = [f"- {test}:\n\n{textwrap.indent(code, '      ')}" for test, code in new_steps(edits)]
    yield from [frame.STEPS, *steps] if steps else ()
    lines += steps
    rows = [e for e in new_inputs(edits, "\n".join([said, *lines])) if len(e.inputs) <= MAX_QUOTED]
    by_test = groupby(rows[:MAX_INPUTS], key=lambda each: each.test)
    lines = [f"For {'; '.join(f'`{e.inputs}`' for e in group)}{_from(t)}" for t, group in by_test]
    yield from _section(frame.INPUTS, lines)


def _section(heading: str, items: Iterable[str]) -> list[str]:
    bullets = "\n".join(f"- {each}" for each in dict.fromkeys(items) if each)
    return [heading, bullets] if bullets else []


def _from(test: str) -> str:
    return f" ({test})" if test else ""


def _quoted(text: str) -> str:
    return textwrap.indent(text, "> ", lambda _: True)


def _text(text: str, edits: Edits) -> str:
    spelt = [json.dumps(each, ensure_ascii=False) for each in (text, *instance_of(text, edits))]
    return ", as in ".join(spelt)


def _stubs(declared: list[Declaration], is_python: bool, documented: set[str]) -> Iterator[str]:
    """Yield the signatures. A comment that a file of types repeats is given only once."""

    def stub(each: Declaration, signature: str) -> str:
        doc = "" if each.doc in documented else without_links(clipped(each.doc, MAX_DOC))
        documented.add(each.doc)
        if not doc:
            return signature
        if not is_python:
            return f"{textwrap.indent(doc, '// ')}\n{signature}"
        quoted = f'"""{doc}\n"""' if "\n" in doc else f'"""{doc}"""'
        return f"{signature.removesuffix(' ...')}\n{textwrap.indent(quoted, '    ')}"

    owners = {each.owner for each in declared if each.within}
    new_owners = {each.name: each for each in declared if not each.owner and each.name in owners}
    for within, group in groupby(declared, key=lambda each: each.within):
        members = [each for each in group if each not in new_owners.values()]
        if not within:
            yield from (stub(each, each.signature) for each in members)
            continue
        owner = new_owners.get(members[0].owner)
        yield stub(owner, within) if owner else within
        yield from (textwrap.indent(stub(each, each.signature), "    ") for each in members)
        if not is_python:
            yield "}"
