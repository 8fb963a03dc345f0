"""The plain values in a line of code."""

import re

_STRING = r"""(["'`])((?:\\.|(?!\1)[^\\])*)\1|(?<=[(,] )/.+/|(?<=\()/.+/"""
_VALUE = re.compile(
    rf"{_STRING}|\b(\d+|[Tt]rue|[Ff]alse|None|null|nil|undefined|not"
    r"|\w+(?:Error|Exception|Warning))\b"
)


def values_in(code: str) -> set[str]:
    """Return the strings, numbers and other plain values in a line of code."""
    return {each[2] if each[1] else each[0] for each in _VALUE.finditer(code)}


def strings_in(code: str) -> list[str]:
    """Return its strings and regular expressions, with their quotes."""
    return [match[0] for line in code.split("\n") for match in re.finditer(_STRING, line)]


def without_strings(code: str) -> str:
    """Return the rest."""
    return re.sub(_STRING, "", code)
