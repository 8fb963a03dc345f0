"""The names that a source file declares, each with its signature and without its body."""

import ast
import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from pathlib import PurePosixPath

from pytest_agentbench.importers.commits.signatures import go, python, scripts
from pytest_agentbench.importers.commits.signatures.declaration import Declaration as Declaration
from pytest_agentbench.importers.commits.signatures.declaration import is_private as is_private
from pytest_agentbench.importers.commits.source import parsed as parsed
from pytest_agentbench.text.syntax import SCRIPTS

_RUST = re.compile(
    r"(?m)^[ ]*pub (?:async |const |unsafe )*(?:fn|struct|enum|trait|type|const|static) "
    r"(?P<name>\w+)[^{=;]*"
)


def _in_rust(path: str, text: str) -> Iterator[Declaration]:
    return (Declaration(m["name"], m[0].strip()) for m in _RUST.finditer(text))


_READERS: dict[str, Callable[[str, str], Iterator[Declaration]]] = {
    ".py": python.declared,
    ".go": go.declared,
    ".rs": _in_rust,
    **dict.fromkeys(SCRIPTS, scripts.declared),
}


@lru_cache(maxsize=32)
def declarations(path: str, text: str) -> dict[tuple[str, str], Declaration]:
    """Return what a file declares, by owner and name. A language that we cannot read has none."""
    reader = _READERS.get(PurePosixPath(path).suffix)
    # Of a Python name's overloads, the last is the one that runs.
    return {(each.owner, each.name): each for each in reader(path, text)} if reader else {}


def prose_lines(text: str) -> set[int]:
    """Return the indexes, from 0, of the lines of Python that are within docstrings."""
    return {index for node in docstrings(parsed(text)) for index in lines_of(node)}


def lines_of(node: ast.expr) -> range:
    """Return the indexes, from 0, of the lines that a node is on."""
    return range(node.lineno - 1, node.end_lineno or node.lineno)


def docstrings(tree: ast.AST) -> Iterator[ast.Constant]:
    """Yield the strings that stand alone as statements."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            yield node.value
