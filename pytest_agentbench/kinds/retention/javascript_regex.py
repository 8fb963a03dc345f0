"""JavaScript's regular expressions, respelled so that our time-limited engine reads them alike."""

import re

FLAGS = "dgimsuy"
_LINE_ENDS = r"\n\r\u2028\u2029"
_ESCAPE = r"\\(?:k<\w+>|[pPu]\{[\w=]+\}|u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|c[A-Za-z]|.)"
_TOKEN = re.compile(rf"{_ESCAPE}|\[(?:\\.|[^\]\\])*\]|\{{\d+(?:,\d*)?\}}|.", re.DOTALL)
_IN_CLASS = re.compile(rf"{_ESCAPE}|\[", re.DOTALL)
_ASCII_ONLY = frozenset(rf"\{letter}" for letter in "bBdDwW")


def respelled(pattern: str, flags: str) -> str:
    """Return the pattern, with its flags in it, for the `regex` module."""
    body = _TOKEN.sub(lambda token: _token(token[0], flags), pattern)
    return ("(?i)" if "i" in flags else "") + (rf"\A(?:{body})" if "y" in flags else body)


def _token(token: str, flags: str) -> str:
    match token:
        case "^":
            return f"(?<![^{_LINE_ENDS}])" if "m" in flags else r"\A"
        case "$":
            return f"(?![^{_LINE_ENDS}])" if "m" in flags else r"\Z"
        case "." if "s" not in flags:
            return f"[^{_LINE_ENDS}]"
        case "." | "[^]":
            return "(?s:.)"
        case "[]":
            return "(?!)"
        case "{":
            # It counts nothing here, where `regex` would take `{s}` for a fuzzy match.
            return r"\{"
    if len(token) == 1:
        return token
    if token[0] == "[":
        spelled = f"[{_IN_CLASS.sub(lambda inner: _escape(inner[0], flags), token[1:])}"
    else:
        spelled = _escape(token, flags) if token[0] == "\\" else token
    return f"(?a:{spelled})" if _ASCII_ONLY.intersection(_IN_CLASS.findall(token)) else spelled


def _escape(escape: str, flags: str) -> str:
    if escape == "[":
        return r"\["
    letter, rest = escape[1], escape[2:]
    if not rest:
        is_plain = letter.isalpha() and letter not in "bBdDfnrsStvwW"
        return letter if is_plain else escape
    if letter == "k":
        return rf"\g{rest}"
    if letter == "c":
        return rf"\x{ord(rest) % 32:02x}"
    if rest[0] == "{" and "u" not in flags:
        return letter + _TOKEN.sub(lambda token: _token(token[0], flags), rest)
    return rf"\U{rest[1:-1]:0>8}" if letter == "u" and rest[0] == "{" else escape
