"""Which golden items a regression shows.

Each item carries its breaking change as edits to the old version. A program exercises the item if
that change alone breaks it. So what a program looks like does not matter, and as the edits are
made in memory, the old version's number and files stay as they were.
"""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from pytest_agentbench.kinds.drift.case import DriftCase, Edit
from pytest_agentbench.kinds.drift.ecosystems.protocol import Library
from pytest_agentbench.kinds.drift.running import Bench, Comparison
from pytest_agentbench.values.errors import TrialError


def examine(bench: Bench, program: bytes) -> Comparison:
    """Run a program on both versions, and if it drifts, find the items that it shows."""
    if (comparison := bench.compare(program)).result != "drift":
        return comparison

    def passes(edits: Sequence[Edit]) -> bool:
        return bench.run(program, bench.old, edited(bench.old, edits)).passed

    shown = tuple(
        item.id
        for item in bench.case.golden
        if not any(passes(item.edits) for _ in range(bench.case.repeats))
        # A program that minds a space in the same places reads the source and not its behaviour.
        and passes([_placebo(edit) for edit in item.edits])
    )
    return comparison.model_copy(update={"credited": shown})


def edited(library: Library, edits: Iterable[Edit]) -> dict[Path, str]:
    """Return, by real path, the sources that the edits give. One that does not fit is an error."""
    sources: dict[Path, str] = {}
    for edit in edits:
        file = (library.folder / edit.file).resolve()
        if file not in sources:
            if not file.is_file():
                raise TrialError("bad_edit", f"The old version has no file {edit.file} to edit.")
            sources[file] = file.read_text("utf-8-sig", errors="replace")
        if (count := sources[file].count(edit.find)) != 1:
            detail = f"{edit.file} holds {edit.find!r} {count} times, and an edit needs it once."
            raise TrialError("bad_edit", detail)
        sources[file] = sources[file].replace(edit.find, edit.replace)
    return sources


def _placebo(edit: Edit) -> Edit:
    code = edit.find.rstrip()
    return edit.model_copy(update={"replace": f"{code} {edit.find[len(code) :]}"})


def mentioned(case: DriftCase, text: str) -> tuple[str, ...]:
    """Return the ids of the items of which a text holds a keyword, whole and in any case."""
    return tuple(
        item.id
        for item in case.golden
        if any(re.search(_whole(word), text, re.IGNORECASE) for word in item.match_keywords)
    )


def _whole(keyword: str) -> str:
    words = keyword.split()
    before = r"(?<!\w)" if re.match(r"\w", words[0]) else ""
    after = r"(?!\w)" if re.match(r"\w", words[-1][-1]) else ""
    return before + r"\s+".join(map(re.escape, words)) + after
