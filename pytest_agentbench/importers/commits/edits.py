"""What a change does to each file."""

import os
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from pytest_agentbench.importers.commits.clone import Clone
from pytest_agentbench.importers.commits.declarations import prose_lines
from pytest_agentbench.importers.commits.history import Change
from pytest_agentbench.importers.commits.roles import Role, role_of
from pytest_agentbench.importers.commits.source import Source, source_of, squeezed
from pytest_agentbench.values.value import digest_of

_WIRING = re.compile(r"(import|from \S+ import|use|pub use|mod|pub mod|package|__all__)\b|#|//")
_PROGRAM = re.compile(r"\.(py|[cm]?[jt]sx?|go|rs|java|kt|swift|rb|php|cs|c|cc|cpp|h|hpp|sh|vue)$")
_SNAPSHOT = re.compile(r"\.(snap|ambr|golden|out|stdout|stderr|expected|txt)$")


@dataclass(frozen=True)
class Edit:
    """One changed file. Its content is read only when it is asked for."""

    clone: Clone
    change: Change
    path: str
    status: str
    """git's letter: `A` if it is added and `D` if it is deleted."""

    @cached_property
    def before(self) -> str:
        """Its text at the start."""
        return "" if self.status == "A" else self.clone.text(self.change.start, self.path)

    @cached_property
    def after(self) -> str:
        """Its text in the reference."""
        return "" if self.status == "D" else self.clone.text(self.change.reference, self.path)

    @cached_property
    def new_lines(self) -> frozenset[int]:
        """The indexes in `after`, from 0, of the lines that were added or changed."""
        return self._lines(rb"\S+ \+(\d+)(?:,(\d+))?")

    @cached_property
    def source(self) -> Source:
        """`after`, with its code told from its strings and comments."""
        return source_of(self.path, self.after)

    @cached_property
    def old_source(self) -> Source:
        """The same for `before`."""
        return source_of(self.path, self.before)

    @cached_property
    def new_code(self) -> list[str]:
        """The added or changed lines of a program, without strings and comments."""
        return _picked(self.source.bare, self.new_lines) if self.is_program else []

    @cached_property
    def old_code(self) -> list[str]:
        """The same for the lines that were removed or changed."""
        return _picked(self.old_source.bare, self._old_lines) if self.is_program else []

    @property
    def fresh_code(self) -> list[str]:
        """The lines of `new_code` that are not blank, and not just moved or indented."""
        return _only_in(self.new_code, self.old_code)

    @property
    def lost_code(self) -> list[str]:
        """The same for `old_code`."""
        return _only_in(self.old_code, self.new_code)

    @property
    def removed(self) -> list[str]:
        """The lines that were removed or changed, without comments."""
        return _picked(self.old_source.code, self._old_lines)

    @cached_property
    def written(self) -> str:
        """The added or changed lines, without comments."""
        return "\n".join(_picked(self.source.code, self.new_lines))

    @property
    def imports(self) -> str:
        """Those of them that import something."""
        return "\n".join(re.findall(r"(?m)^.*\b(?:import|from|require|use)\b.*", self.written))

    @property
    def is_program(self) -> bool:
        """Whether it is in a programming language, and not data or a template."""
        return bool(_PROGRAM.search(self.path))

    @property
    def is_snapshot(self) -> bool:
        """Whether it is plain text that a test compares output with."""
        return bool(_SNAPSHOT.search(self.path)) and role_of(self.path) == "test"

    @cached_property
    def patch(self) -> bytes:
        """Its diff, without context."""
        return self.clone.diff("-U0", self.change.start, self.change.reference, "--", self.path)

    @cached_property
    def _old_lines(self) -> frozenset[int]:
        return self._lines(rb"-(\d+)(?:,(\d+))? \S+")

    def _lines(self, hunk: bytes) -> frozenset[int]:
        hunks = re.findall(rb"(?m)^@@ " + hunk + rb" @@", self.patch)
        return frozenset(int(at) - 1 + n for at, size in hunks for n in range(int(size or 1)))

    @property
    def added(self) -> str:
        """The lines that were added or changed."""
        return "\n".join(
            line for index, line in enumerate(self.after.split("\n")) if index in self.new_lines
        )


class Edits:
    """All the files that a change touches, by role."""

    def __init__(self, clone: Clone, change: Change) -> None:
        self.clone = clone
        self.change = change
        fields = clone.diff("-z", "--name-status", change.start, change.reference).split(b"\0")
        self._all = [
            Edit(clone, change, os.fsdecode(path), status.decode())
            for status, path in zip(fields[:-1:2], fields[1::2], strict=True)
        ]
        self.code = self._of("code")
        self.changelogs = self._of("changelog")
        self.others = self._of("other")
        self.held_out = self._of("test")
        self.tests = [each for each in self.held_out if each.status != "D"]

    @property
    def is_move(self) -> bool:
        """Whether code goes from one file to another, and nothing but imports is rewritten."""
        gained, lost = self._gained_and_lost
        return bool(gained) and gained == lost

    @property
    def changes_program(self) -> bool:
        """Whether more than comments, layout, data and settings are changed."""
        programs = (each for each in self.code if each.is_program)
        return any(_unformatted(each.source) != _unformatted(each.old_source) for each in programs)

    @property
    def fingerprint(self) -> str:
        """What a change and its cherry-pick share."""
        gained, lost = self._gained_and_lost
        lines = [sorted(gained.elements()), sorted(lost.elements())]
        # A line or two may be changed alike for two reasons, which their tests tell apart.
        tests = [each.added for each in self.tests] if (gained + lost).total() < 5 else []
        return digest_of([[each.path for each in self.code], lines, tests])[:16]

    @cached_property
    def _gained_and_lost(self) -> tuple[Counter[str], Counter[str]]:
        gained, lost = Counter[str](), Counter[str]()
        for edit in self.code:
            # File by file, since a new order of lines within one can be a real fix.
            before, after = (_statements(edit.path, text) for text in (edit.before, edit.after))
            gained += after - before
            lost += before - after
        return gained, lost

    def _of(self, role: Role) -> list[Edit]:
        return [each for each in self._all if role_of(each.path) == role]


def names_in(texts: Iterable[str]) -> set[str]:
    """Return every word of some texts that could be a name in a program."""
    return {name for text in texts for name in re.findall(r"[\w$]+", text)}


def _unformatted(source: Source) -> str:
    # A formatter may also put the keys of an object in quotes.
    return squeezed("".join(source.code)).replace('"', "")


def _only_in(lines: list[str], others: list[str]) -> list[str]:
    known = {line.strip() for line in others}
    return [line for line in lines if re.search(r"\w", line) and line.strip() not in known]


def _picked(lines: list[str], indexes: frozenset[int]) -> list[str]:
    return [line for index, line in enumerate(lines) if index in indexes]


def _statements(path: str, text: str) -> Counter[str]:
    prose = prose_lines(text) if path.endswith(".py") else ()
    text = "\n".join(line for index, line in enumerate(text.split("\n")) if index not in prose)
    text = re.sub(r"(?m)^(from \S+ import|import) \([^)]*\)", "", text)
    lines = (line.strip() for line in text.split("\n"))
    return Counter(line for line in lines if line and not _WIRING.match(line))
