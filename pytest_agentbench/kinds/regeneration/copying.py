"""Whether a suite is a close copy of the baseline, whatever its names, layout and comments."""

from collections.abc import Iterator, Mapping, Sequence

from pytest_agentbench.kinds.regeneration.tokens import Code, Token

PHRASE = 12
"""Tokens in a row. Brackets and commas are not among them, since a formatter moves those."""
CLOSE = 0.4
"""The share of either suite's phrases that makes a copy, if the other has them too."""
ENOUGH = 60
"""Fewer shared phrases than this are what any two suites of one library may have."""
WHOLE_FILE, LONG_FILE = 0.8, 200
"""The share of one baseline file that makes a copy, if that file has so many phrases."""

_SIGNS = frozenset("()[]{},;:") | {"->"}
_TITLED = frozenset({"it", "test", "describe", "suite", "context", "Run"})

Phrase = tuple[str | int, ...]


def phrases(code: Code) -> set[Phrase]:
    """Return a file's distinct phrases, so that an idiom counts once however often it is used.

    A name stands for where the phrase first used it, which no renaming changes.
    """
    words = list(_words(code.tokens))
    found = set()
    for start in range(len(words) - PHRASE + 1):
        first: dict[str, int] = {}
        window = words[start : start + PHRASE]
        found.add(tuple(first.setdefault(w, len(first)) if free else w for w, free in window))
    return found


def likeness(suite: Mapping[str, Code], baseline: Mapping[str, Code]) -> tuple[float, str | None]:
    """Return the larger share of its phrases that one has of the other, and any sign of copying."""
    ours = set().union(*map(phrases, suite.values()))
    files = {file: phrases(code) for file, code in baseline.items()}
    theirs = set().union(*files.values())
    shared = len(ours & theirs)
    share = shared / min(len(ours), len(theirs)) if shared else 0.0
    if share >= CLOSE and shared >= ENOUGH:
        whose = "the baseline's" if len(theirs) <= len(ours) else "its"
        return share, f"The suite copies the baseline: {share:.0%} of {whose} phrases are in both."
    for file, own in files.items():
        if len(own) >= LONG_FILE and (part := len(own & ours) / len(own)) >= WHOLE_FILE:
            return share, f"The suite copies the baseline: it has {part:.0%} of {file}."
    return share, None


def _words(tokens: Sequence[Token]) -> Iterator[tuple[str, bool]]:
    """Yield each word that counts, and whether its author was free to choose another."""
    before = ""
    for token in tokens:
        if token.in_import or token.text in _SIGNS:
            continue
        if token.sort == "string":
            yield token.text.lstrip("bfruBFRU").strip("\"'`"), before in _TITLED
        else:
            yield token.text, token.sort == "name" and before != "."
        before = token.text
