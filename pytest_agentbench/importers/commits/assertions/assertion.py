"""One thing that a test expects."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Assertion:
    """An assertion, or a row of data. Each text is on one line."""

    text: str
    lines: range
    test: str
    """The name or title of the test that it belongs to."""
    expected: str
    """The part of `text` that may say what comes out."""
    inputs: str
    """The part that says what goes in, if it has values of its own."""
    masked: str
    """What stands for it where its answer is to stay hidden."""
    label: str = ""
    """What a row calls itself."""
    is_row: bool = False
