"""The brackets of a source file, which give enough of its structure in any language."""

import re
from bisect import bisect_right
from dataclasses import dataclass, field
from itertools import accumulate, pairwise

from pytest_agentbench.importers.commits.source import Source

_LONG_STRING = re.compile(r"""(?s)("{3}|'{3}|`).*?\1""")
_CLOSERS = {b")": b"(", b"]": b"[", b"}": b"{"}


@dataclass
class Group:
    """A pair of brackets. Positions are offsets of bytes."""

    bracket: bytes
    start: int
    end: int = 0
    """Just after the closing bracket."""
    commas: list[int] = field(default_factory=list)


class Brackets:
    """A file's code, and its groups by where they open."""

    def __init__(self, source: Source) -> None:
        self.code = "\n".join(source.code).encode()
        self.bare = "\n".join(source.bare).encode()
        self.starts = [0, *accumulate(len(line) + 1 for line in self.bare.split(b"\n"))]
        """Where each line starts."""
        self._continued = {line for each in source.strings for line in each.lines[:-1]}
        self._continued |= {n for n, line in enumerate(source.bare[:-1]) if line.endswith("\\")}
        self.groups: dict[int, Group] = {}
        self._openings: dict[int, int] = {}
        unclosed: list[Group] = []
        for mark in re.finditer(rb"[][(){},]", self.bare):
            if mark[0] in b"([{":
                unclosed.append(Group(mark[0], mark.start()))
            elif unclosed and mark[0] == b",":
                unclosed[-1].commas.append(mark.start())
            elif unclosed and unclosed[-1].bracket == _CLOSERS[mark[0]]:
                group = unclosed.pop()
                group.end = mark.end()
                self.groups[group.start] = group
                self._openings[mark.start()] = group.start

    def text(self, span: range) -> str:
        """Return a part of the code on one line."""
        text = self.code[span.start : span.stop].decode(errors="replace").strip()
        text = _LONG_STRING.sub(lambda each: each[0].replace("\n", "\\n"), text)
        text = text.replace("\\\n", "\n")
        # Go's formatter lines up the values of fields.
        text = re.sub(r"(?m)^(\s*\w+:) +", r"\1 ", text)
        text = re.sub(r"(?<=[(\[{])\s*\n\s*|,?\s*\n\s*(?=[)\]}.])", "", text)
        return " ".join(filter(None, map(str.strip, text.split("\n"))))

    def lines(self, span: range) -> range:
        """Return the indexes of the lines that a part is on."""
        return range(self.line_at(span.start), self.line_at(span.stop - 1) + 1)

    def line_at(self, position: int) -> int:
        """Return the index of a position's line."""
        return bisect_right(self.starts, position) - 1

    def items(self, group: Group) -> list[range]:
        """Return what stands between a group's commas, without the space around it."""
        spans = []
        for before, after in pairwise([group.start, *group.commas, group.end - 1]):
            part = self.code[before + 1 : after]
            if part.strip():
                spans.append(range(after - len(part.lstrip()), before + 1 + len(part.rstrip())))
        return spans

    def within(self, span: range) -> list[Group]:
        """Return the outermost groups that open in a part."""
        found, position = [], span.start
        while mark := re.compile(rb"[(\[{]").search(self.bare, position, span.stop):
            group = self.groups.get(mark.start())
            found += [group] if group else []
            position = group.end if group else mark.end()
        return found

    def statement_at(self, line: int) -> range:
        """Return a line with those that continue it, in its brackets or in a chain of calls."""
        start = position = self.starts[line]
        is_link = self.after(start).lstrip().startswith(b".")
        while True:
            end = self.starts[self.line_at(position) + 1] - 1
            groups = self.within(range(position, end))
            if groups and groups[-1].end > end and not self._opens_block(groups[-1]):
                position = groups[-1].end
            elif self.line_at(position) in self._continued or (
                not is_link and re.match(rb"\s*\.\w", self.after(end))
            ):
                position = end + 1
            else:
                return range(start, end)

    def outside(self, span: range) -> bytes:
        """Return a part of the code with its strings and brackets blanked."""
        text = bytearray(self.bare[span.start : span.stop])
        for group in self.within(span):
            first, last = group.start - span.start, min(group.end, span.stop) - span.start
            text[first:last] = b" " * (last - first)
        return bytes(text)

    def before(self, position: int) -> bytes:
        """Return the code that leads up to a position, without strings."""
        return self.bare[max(0, position - 80) : position]

    def after(self, position: int) -> bytes:
        """Return the code that follows it."""
        return self.bare[position : position + 80]

    def closed_by(self, position: int) -> int | None:
        """Return where the group opens that a bracket closes."""
        return self._openings.get(position)

    def _opens_block(self, group: Group) -> bool:
        line = self.bare[self.starts[self.line_at(group.start)] : group.start]
        return group.bracket == b"{" and bool(re.match(rb"\s*(} else )?if\b", line))
