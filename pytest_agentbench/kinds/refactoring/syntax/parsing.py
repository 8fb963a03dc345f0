"""Turning untrusted bytes into a syntax tree that is safe to walk, and comparing such trees."""

import ast
import warnings

MAX_SOURCE_BYTES = 2**20
MAX_DEPTH = 200
"""Low enough that a recursive walk stays within Python's own limit, wherever it starts."""

Function = ast.FunctionDef | ast.AsyncFunctionDef
Definition = Function | ast.ClassDef
Fingerprint = tuple[object, ...]


class Unparsable(Exception):
    """Source that Python refuses, or that is too large to examine."""


def parse(source: bytes, path: str) -> ast.Module:
    """Return the tree of source that compiles. Nothing in it is run."""
    if len(source) > MAX_SOURCE_BYTES:
        raise Unparsable(f"{path}: larger than the limit of {MAX_SOURCE_BYTES // 2**20} MiB")
    too_deep = Unparsable(f"{path}: nested deeper than the limit of {MAX_DEPTH} levels")
    try:
        with warnings.catch_warnings():
            # The user's `-W error` must not turn a SyntaxWarning into the agent's failure.
            warnings.simplefilter("ignore")
            tree = ast.parse(source, "<candidate>")
            if _too_deep(tree):
                raise too_deep
            # Only the compiler finds `return` outside a function, and the like.
            compile(source, "<candidate>", "exec", dont_inherit=True, optimize=0)
    except SyntaxError as error:
        place = f"{path}:{error.lineno}" if error.lineno else path
        raise Unparsable(f"{place}: {error.msg}") from None
    except (RecursionError, MemoryError):
        raise too_deep from None
    except (ValueError, LookupError, OverflowError, SystemError) as error:
        raise Unparsable(f"{path}: {error}") from None
    return tree


def _too_deep(tree: ast.AST) -> bool:
    level = [tree]
    for _ in range(MAX_DEPTH):
        level = [child for node in level for child in ast.iter_child_nodes(node)]
    return bool(level)


def is_docstring(node: object) -> bool:
    """Whether this statement is a bare string, which documents and does nothing."""
    return (
        isinstance(node, ast.Expr)
        and isinstance(node.value, ast.Constant)
        and isinstance(node.value.value, str)
    )


def fingerprint(*nodes: ast.AST, docstrings: bool = False) -> Fingerprint:
    """Return what is equal for two pieces of code that differ only in layout and comments.

    `ast.dump` would raise on an integer too long to print, and tell `u""` from `""`.
    """
    parts: list[object] = []
    pending: list[object] = list(nodes)
    while pending:
        item = pending.pop()
        if isinstance(item, ast.Constant):
            parts.append((type(item.value), item.value))
        elif is_docstring(item):
            # Formatters indent a docstring anew with the code around it.
            parts.append(tuple(str(item.value.value).split()))  # type: ignore[attr-defined]
        elif isinstance(item, ast.AST):
            parts.append(type(item))
            pending += (value for _, value in ast.iter_fields(item))
        elif isinstance(item, list):
            kept = [each for each in item if docstrings or not is_docstring(each)]
            parts.append(len(kept))
            pending += kept
        else:
            parts.append(item)
    return tuple(parts)
