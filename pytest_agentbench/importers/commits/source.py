"""Telling a source file's code from its strings and comments."""

import ast
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import accumulate
from typing import TYPE_CHECKING

from pytest_agentbench.text.syntax import grammars, language_of, syntax_tree, text_at

if TYPE_CHECKING:
    from tree_sitter import Node, Query

GAP = "{…}"
"""Stands for a value that is filled into a string."""

# A number in braces after a class or a group is a regular expression's count.
_PLACEHOLDER = re.compile(r"(?!(?<=[)\]dw])\{\d+\})\{\w*(![rs]|:\?)?\}|%(\(\w+\))?[+#]?[dqrsvwT]")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_C_LIKE = re.compile(rb'//.*|/\*(?s:.*?)\*/|"((?:[^"\\\n]|\\(?s:.))*)"')


@dataclass(frozen=True)
class Literal:
    """A string, or the pattern of a regular expression."""

    text: str
    lines: range
    """The indexes, from 0, of the lines that it is on."""
    before: str
    """The code that leads up to it, on one line."""


@dataclass(frozen=True, eq=False)
class Source:
    """A file in three forms. Each list has as many lines as the file."""

    code: list[str]
    """Without comments and docstrings."""
    bare: list[str]
    """Without strings too."""
    strings: list[Literal]


_Span = tuple[int, int, str | None]
"""The bytes of a string with its text, or of a comment with None."""


def source_of(path: str, text: str) -> Source:
    """Read a file. A language that we have no grammar for is taken to look like C."""
    raw = text.encode()
    if path.endswith((".py", ".pyi")):
        spans = _in_python(text, raw)
    elif language := language_of(path):
        spans = _by_grammar(language, text)
    else:
        spans = (
            (*m.span(), None if m[1] is None else _unescaped(m[1].decode()))
            for m in _C_LIKE.finditer(raw)
        )
    code, bare, strings = bytearray(raw), bytearray(raw), []
    line = position = 0
    for start, end, value in sorted(spans, key=lambda span: span[:2]):
        bare[start:end] = blank = re.sub(rb"[^\n]", b" ", raw[start:end])
        line, position = line + raw.count(b"\n", position, start), start
        if value is None:
            code[start:end] = blank
        else:
            lead = " ".join(code[max(0, start - 100) : start].decode(errors="ignore").split())
            lines = range(line, line + blank.count(b"\n") + 1)
            strings.append(Literal(_PLACEHOLDER.sub(GAP, value), lines, lead))
    code_lines, bare_lines = (each.decode(errors="replace").split("\n") for each in (code, bare))
    return Source(code_lines, bare_lines, strings)


def squeezed(code: str) -> str:
    """Return code without what a formatter changes."""
    return re.sub(r"[\s;]|,(?=\s*[)\]}])", "", code).replace("'", '"')


@lru_cache(maxsize=32)
def parsed(text: str) -> ast.Module:
    """Return Python's tree of a text, which is empty if this Python cannot read it."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return ast.Module([], [])


def _in_python(text: str, raw: bytes) -> Iterator[_Span]:
    starts = [0, *accumulate(map(len, raw.splitlines(keepends=True)))]
    rest, pending = bytearray(raw), list[ast.AST]([parsed(text)])
    while pending:
        node = pending.pop()
        literal = node.value if isinstance(node, ast.Expr) else node
        if isinstance(literal, ast.JoinedStr | ast.Constant) and (value := _python_text(literal)):
            start = starts[literal.lineno - 1] + literal.col_offset
            end = starts[(literal.end_lineno or 1) - 1] + (literal.end_col_offset or 0)
            rest[start:end] = b" " * (end - start)
            yield start, end, value if literal is node else None
        else:
            pending += ast.iter_child_nodes(node)
    yield from ((*m.span(), None) for m in re.finditer(rb"#[^\n]*", rest))


def _python_text(node: ast.JoinedStr | ast.Constant) -> str:
    parts = node.values if isinstance(node, ast.JoinedStr) else [node]
    # What fills a gap is the solution's own business.
    texts = (each.value if isinstance(each, ast.Constant) else GAP for each in parts)
    return "".join(each for each in texts if isinstance(each, str))


def _by_grammar(language: str, text: str) -> Iterator[_Span]:
    from tree_sitter import QueryCursor

    found = QueryCursor(_query(language)).captures(syntax_tree(language, text))
    yield from ((node.start_byte, node.end_byte, None) for node in found.get("comment", ()))
    yield from ((node.start_byte, node.end_byte, _text(node)) for node in found.get("string", ()))


def _text(node: "Node") -> str:
    if node.type == "raw_string_literal":
        return text_at(node)[1:-1]
    parts = (each for each in node.named_children if each.type != "regex_flags")
    return "".join(
        GAP if each.type == "template_substitution" else _unescaped(text_at(each)) for each in parts
    )


def _unescaped(text: str) -> str:
    return re.sub(r"\\([nrt]|\W)", lambda m: _ESCAPES.get(m[1], m[1]), text)


@cache
def _query(language: str) -> "Query":
    from tree_sitter import Query

    in_go = "(interpreted_string_literal) (raw_string_literal)"
    strings = in_go if language == "go" else "(string) (template_string) (regex)"
    return Query(grammars()[language], f"(comment) @comment [{strings}] @string")
