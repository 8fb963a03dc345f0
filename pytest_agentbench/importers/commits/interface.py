"""What a change's tests take from its code that nobody could guess: its new names."""

import re
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import PurePosixPath

from pytest_agentbench.importers.commits.declarations import (
    Declaration,
    declarations,
    is_private,
)
from pytest_agentbench.importers.commits.edits import Edits
from pytest_agentbench.importers.commits.roles import role_of

_CONSTRUCTORS = ("__init__", "constructor")


@dataclass(frozen=True)
class Interface:
    """Where the tests meet the new code."""

    public: dict[str, list[Declaration]]
    """By file: the new names, and the functions with new parameters, that the tests use."""
    private: list[str]
    """The new private names that they use."""
    new: dict[str, list[Declaration]] = field(default_factory=dict)
    """Those of `public` that the start does not have at all."""


@lru_cache(maxsize=1)
def interface_of(edits: Edits) -> Interface:
    """Compare what the code declares before and after with the words of the new tests."""
    written = "\n".join(each.written for each in edits.tests)
    used = set(re.findall(r"[\w$]+", written))
    tests_own = {
        name
        for each in edits.tests
        for (_, name), declared in declarations(each.path, each.after).items()
        if declared.private
    }
    public, new, private = {}, {}, set[str]()
    for edit in edits.code:
        before, after = declarations(edit.path, edit.before), declarations(edit.path, edit.after)
        module = PurePosixPath(edit.path.removesuffix("/__init__.py")).stem
        if edit.status == "A" and is_private(module) and module in used:
            private.add(module)
        wanted = []
        for key, each in after.items():
            old = before.get(key)
            if each.private:
                needed = not old and each.name in used - tests_own
                if needed and (_is_new(each.name, edits) or _taken_from(module, each, written)):
                    private.add(each.name)
                elif old and each.name not in tests_own and _is_used(each, old, used, written):
                    private.add(f"parameters of {each.name}")
            elif is_private(module) and not old and _taken_from(module, each, written):
                private.add(f"{module}.{each.name}")
            elif edit.path.endswith(".go") and each.owner[:1].islower() and each.owner not in used:
                continue
            elif _is_used(each, old, used, written):
                private |= set(filter(is_private, used & _new_parameters(each, old)))
                wanted.append(replace(each, doc=_new_paragraphs(each.doc, old.doc if old else "")))
        if wanted:
            public[edit.path] = wanted
            new[edit.path] = [each for each in wanted if (each.owner, each.name) not in before]
    return Interface(public, sorted(private), new)


def changed_docs(edits: Edits) -> dict[str, str]:
    """Return what the doc comments of the public names that the tests use gain, by name."""
    used = set(re.findall(r"[\w$]+", "\n".join(each.written for each in edits.tests)))
    given = {each.doc for found in interface_of(edits).public.values() for each in found}
    docs: dict[str, str] = {}
    for edit in edits.code:
        before = declarations(edit.path, edit.before)
        for key, each in declarations(edit.path, edit.after).items():
            name = each.owner if each.name in _CONSTRUCTORS else each.name
            if key in before and name in used and not (each.private or is_private(each.owner)):
                doc = _new_paragraphs(each.doc, before[key].doc)
                if doc not in {*given, *docs.values()} and doc.strip():
                    docs[name] = doc
    return docs


def _new_paragraphs(doc: str, old: str) -> str:
    known = " ".join(old.split())
    parts = re.split(r"\n\n+|\n(?=[:@]\w|- |\.\. )", doc) if old else [doc]
    return "\n".join(each for each in parts if " ".join(each.split()) not in known)


def _new_parameters(new: Declaration, old: Declaration | None) -> frozenset[str]:
    return new.parameters - old.parameters if old else frozenset()


def _is_used(new: Declaration, old: Declaration | None, used: set[str], written: str) -> bool:
    if is_private(new.owner) and new.owner not in used:
        return False
    if old:
        # A parameter may be reached through another function's **kwargs, or by its position.
        fresh = _new_parameters(new, old)
        called = new.owner if new.name in _CONSTRUCTORS else new.name
        by_keyword = any(_is_key(name, written) for name in fresh)
        return by_keyword or bool(fresh and re.search(rf"\b{re.escape(called)}\(", written))
    if new.name in (*_CONSTRUCTORS, "__call__"):
        return new.owner in used
    if new.is_key and _is_key(new.name, written):
        return True
    return f".{new.name}" in written and new.name in used if new.owner else new.name in used


def _is_key(name: str, written: str) -> bool:
    return bool(re.search(rf"(?<![\w$]){re.escape(name)}(=|['\"]?:)", written))


def _is_new(name: str, edits: Edits) -> bool:
    paths = edits.clone.files_with(name, edits.change.start)
    return not any(role_of(path) == "code" for path in paths)


def _taken_from(module: str, declared: Declaration, written: str) -> bool:
    """Whether the tests look for a name in this very module."""
    place = rf"\b{re.escape(module)}(\.| import .*\b){re.escape(declared.name)}\b"
    return not declared.owner and bool(re.search(place, written))
