"""Source code without its comments, which could otherwise satisfy a check by mentioning a thing."""

import ast
from pathlib import PurePosixPath

from pytest_agentbench.kinds.retention.exports import GRAMMARS, PYTHON, python_module


def without_comments(path: str, text: str) -> str:
    """Return a file's text less comments and docstrings. One of no known language is unchanged."""
    from pygments.lexers import find_lexer_class_for_filename
    from pygments.token import Comment, String

    name = PurePosixPath(path)
    is_python = name.suffix in PYTHON
    # Pygments does not know every suffix that TypeScript has.
    known_as = "module.ts" if GRAMMARS.get(name.suffix) == "typescript" else name.name
    lexer = find_lexer_class_for_filename(known_as)
    if lexer is None:
        return text
    kept = []
    source = _without_docstrings(text) if is_python else text
    for token, piece in lexer(stripnl=False, ensurenl=True).get_tokens(source):
        is_directive = token in Comment.Preproc or token in Comment.PreprocFile
        is_comment = token in Comment or (token in String.Doc and not is_python)
        kept.append("\n" * piece.count("\n") if is_comment and not is_directive else piece)
    return "".join(kept)[: None if text.endswith("\n") else -1]


def _without_docstrings(text: str) -> str:
    """Pygments takes any long string that starts a line for a docstring, so ask the parser."""
    lines = text.encode().split(b"\n")
    unused = [
        node
        for node in ast.walk(python_module(text))
        if isinstance(node, ast.Expr)
        and isinstance(node.value, ast.Constant)
        and isinstance(node.value.value, str)
    ]
    for node in sorted(unused, key=lambda node: (node.lineno, node.col_offset), reverse=True):
        first, last = node.lineno - 1, (node.end_lineno or node.lineno) - 1
        rest = lines[first][: node.col_offset] + lines[last][node.end_col_offset :]
        lines[first : last + 1] = [rest, *[b""] * (last - first)]
    return b"\n".join(lines).decode()
