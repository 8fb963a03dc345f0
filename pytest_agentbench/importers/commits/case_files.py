"""The files of an imported case. An instruction that is there is never written again."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomlkit

from pytest_agentbench.importers.commits.clone import Clone
from pytest_agentbench.importers.commits.flags import FLAGGED, flags_of, tags_for
from pytest_agentbench.importers.commits.history import Change
from pytest_agentbench.importers.commits.links import without_links
from pytest_agentbench.importers.commits.screening import Draft
from pytest_agentbench.kinds.task.case import INSTRUCTION_FILE
from pytest_agentbench.store.atomic import write_atomically
from pytest_agentbench.text.loading import read_table, read_text
from pytest_agentbench.values.case import WITHOUT_TESTS

CASE_FILE = "case.toml"
_LIKE_THE_REFERENCE = {
    "name": "like-reference",
    "on": "judge",
    "reference": True,
    "skip_obvious": True,
    "statements": [
        "The agent's diff does all that the instruction asks for, to the same effect as the "
        "reference's changes to the code. Its structure, and names that the instruction does not "
        "give, may differ, and it need not change documentation or a changelog."
    ],
}


def folder_for(change: Change, out: Path) -> Path:
    """Return a change's folder, which is known by the hash that its name begins with."""
    prefix = change.reference[:10]
    words = re.findall(r"[a-z0-9]+", without_links(change.title[:200]).lower())
    name = "-".join([prefix, *words[:6]])[:64]
    return min(out.glob(f"{prefix}*/"), default=out / name)


def fields_of(draft: Draft, clone: Clone, folder: Path) -> dict[str, Any]:
    """Return a case's fields, without the lists of tests."""
    repository = {
        "source": reachable(clone.top, folder),
        "commit": draft.change.start,
        "reference": draft.change.reference,
    }
    if clone.folder != clone.top:
        repository["folder"] = clone.folder.relative_to(clone.top).as_posix()
    setup = {"setup": draft.setup} if draft.setup else {}
    found = [*[WITHOUT_TESTS] * draft.without_tests, *_tags(draft, folder)]
    tags = {"tags": found} if found else {}
    checks = {"checks": [_LIKE_THE_REFERENCE]} if draft.without_tests else {}
    opening = {"kind": "task", **tags, **checks}
    return {**opening, "repository": repository, **setup, "tests": draft.tests}


def _tags(draft: Draft, folder: Path) -> list[str]:
    file = folder / INSTRUCTION_FILE
    instruction = read_text(file) if file.exists() else draft.instruction
    return tags_for(flags_of(instruction, draft.edits)) if draft.edits else []


def is_flagged(folder: Path) -> bool:
    """Whether a case's tags say that its instruction is doubtful."""
    tags = read_table(folder / CASE_FILE).get("tags")
    return isinstance(tags, list) and FLAGGED in tags


def reachable(path: Path, folder: Path) -> str:
    """Return a path from a folder: relative where the two are likely to be moved together."""
    together = Path(os.path.commonpath([path, folder]))
    is_near = together.is_relative_to(Path.cwd()) or (together / ".git").exists()
    return os.path.relpath(path, folder) if is_near else str(path)


def write_instruction(folder: Path, text: str) -> None:
    """Write a case's instruction, unless it has one."""
    if not (folder / INSTRUCTION_FILE).exists():
        write_atomically(folder / INSTRUCTION_FILE, text.encode())


def write_case(folder: Path, fields: Mapping[str, Any], instruction: str) -> None:
    """Write a case. Its case file comes last, so that half a case is none."""
    write_instruction(folder, instruction)
    parts = [tomlkit.dumps({k: v for k, v in fields.items() if not isinstance(v, dict)})]
    for name, table in fields.items():
        if isinstance(table, dict):
            parts.append("".join([f"[{name}]\n", *map(_entry, table, table.values())]))
    write_atomically(folder / CASE_FILE, "\n".join(parts).encode())


def quoted(text: str) -> str:
    """Return text as a TOML 1.0 string."""
    # tomlkit spells the escape character as TOML 1.1 does, which tomllib may not read.
    spelt = tomlkit.string(text).as_string()
    return re.sub(r"\\(.)", lambda m: "\\u001b" if m[1] == "e" else m[0], spelt)


def _entry(key: str, value: str | list[str] | dict[str, str]) -> str:
    if isinstance(value, dict):
        return "".join(_entry(f"{key}.{name}", each) for name, each in value.items())
    if isinstance(value, str):
        return f"{key} = {quoted(value)}\n"
    # tomlkit's own arrays take quadratic time to fill.
    items = "".join(f"    {quoted(each)},\n" for each in value)
    return f"{key} = [\n{items}]\n" if value else f"{key} = []\n"
