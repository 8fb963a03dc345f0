"""JavaScript's regular expressions, respelled so that our time-limited engine reads them alike."""

import re

FLAGS = "dgimsuy"
_LINE_ENDS = r"\n\r\u2028\u2029"
_ESCAPE = r"\\(?:k<\w+>|[pPu]\{[\w=]+\}|u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|c[A-Za-z]|\d+|.)"
_TOKEN = re.compile(rf"{_ESCAPE}|\[(?:\\.|[^\]\\])*\]|\{{\d+(?:,\d*)?\}}|.", re.DOTALL)
_IN_CLASS = re.compile(rf"{_ESCAPE}|\[|-(?=\\[dDwW])", re.DOTALL)
# JavaScript's are of ASCII alone. `\W` leaves out the four letters whose other case is ASCII.
_RANGES = {
    r"\d": "0-9",
    r"\D": r"\x00-/:-\U0010ffff",
    r"\w": "_A-Za-z0-9",
    r"\W": r"`\x00-/:-@\[-^{-\u012f\u0132-\u017e\u0180-\u2129\u212b-\U0010ffff",
}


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
        case r"\b" | r"\B":
            return f"(?a:{token})"
        case "{":
            # It counts nothing here, where `regex` would take `{s}` for a fuzzy match.
            return r"\{"
    if token in _RANGES:
        return f"[{_RANGES[token]}]"
    if found := re.fullmatch(r"\\(?:k<(\w+)>|([1-9]\d*))", token):
        # A group that took no part matches the empty string.
        group = found[1] or found[2]
        return rf"(?({group})\g<{group}>)"
    if token[0] == "[":
        return f"[{_IN_CLASS.sub(lambda inner: _in_class(inner[0], flags), token[1:])}"
    return _escape(token, flags) if token[0] == "\\" and len(token) > 1 else token


def _in_class(token: str, flags: str) -> str:
    return rf"\{token}" if len(token) == 1 else _RANGES.get(token) or _escape(token, flags)


def _escape(escape: str, flags: str) -> str:
    letter, rest = escape[1], escape[2:]
    if not rest:
        return letter if letter.isalpha() and letter not in "bfnrsStv" else escape
    if letter == "c":
        return rf"\x{ord(rest) % 32:02x}"
    if rest[0] == "{" and "u" not in flags:
        return letter + respelled(rest, "")
    return rf"\U{rest[1:-1]:0>8}" if letter == "u" and rest[0] == "{" else escape
