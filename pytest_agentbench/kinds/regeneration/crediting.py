"""The scorecard of a suite that has been run. A test that did not pass earns it nothing."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path

from pytest_agentbench.kinds.regeneration.scorecard import scoring
from pytest_agentbench.kinds.regeneration.scorecard.card import AXES, Scorecard
from pytest_agentbench.kinds.regeneration.scorecard.reading.source import Declared
from pytest_agentbench.values.loading import read_text
from pytest_agentbench.values.text import storable

_PLACEHOLDER = re.compile(r"%[a-z#%$]|\$[\w.#]+|\\(?:u\{\w+\}|u\w{4}|x\w\w|.)")


def idle_tests(
    tests: Sequence[Declared], names: Sequence[str], *, renamed: bool = False
) -> list[Declared]:
    """Return the tests that cannot be found among the names of those that ran.

    Where namesakes outnumber the results, all of them are idle: which one ran is not known.
    With `renamed`, a runner may show a test under any name, so an unknown name may be any test's.
    """
    ran, written = Counter(names), Counter(map(_plain, tests))
    unclaimed = [name for name in names if name not in written]
    patterns = {name: _pattern(name, renamed) for name in written if name not in ran}
    for name, pattern in patterns.items():
        ran[name] = sum(_fits(pattern, each) for each in unclaimed) if pattern else 0
    idle = [test for test in tests if ran[_plain(test)] < written[_plain(test)]]
    if renamed:
        unknown = [n for n in unclaimed if not any(_fits(p, n) for p in patterns.values() if p)]
        return idle if len(idle) > len(unknown) else []
    return idle


def credited(
    card: Scorecard, idle: Sequence[Declared], folder: Path, library: Collection[str]
) -> Scorecard:
    """Return `card` without the merits of idle tests, which are cut out of `folder`.

    Their lines and their faults stay, or a skipped test would be a place to hide those.
    """
    if not idle or not card.language:
        return card
    cuts = defaultdict(list)
    for test in sorted(idle):
        cuts[test.file].append(test)
    for file in scoring.test_files(folder, card.language):
        if own := cuts[storable(file)]:
            (folder / file).write_bytes(_without(own, read_text(folder / file).encode()))
    rest = scoring.score(folder, card.language, library=library)
    merits = {name for name, axis in AXES.items() if axis.better == "higher"}
    axes = card.axes | {name: rest.axes[name] for name in merits}
    axes["D.1"] = round(card.lines / rest.tests, 2) if rest.tests else None
    findings = [each for each in card.findings if each.axis not in merits]
    findings += [each for each in rest.findings if each.axis in merits]
    changed = {"tests": rest.tests, "fixed_vectors": rest.fixed_vectors}
    return card.model_copy(update={**changed, "axes": axes, "findings": tuple(findings)})


def _plain(test: Declared) -> str:
    return test.name.strip("` ")


def _pattern(name: str, anywhere: bool) -> list[str]:
    """Return the pieces of a title around what a runner fills in; none if it fills in nothing."""
    pieces = _PLACEHOLDER.split(name)
    return pieces if anywhere or len(pieces) > 1 or not name else []


def _fits(pieces: Sequence[str], name: str) -> bool:
    place = 0
    for piece in pieces:
        if (place := name.find(piece, place)) < 0:
            return False
        place += len(piece)
    return True


def _without(tests: Sequence[Declared], code: bytes) -> bytes:
    kept, place = [], 0
    for test in sorted(tests, key=lambda each: each.start):
        if test.start >= place:
            lines = b"\n" * code.count(b"\n", test.start, test.end)
            kept += [code[place : test.start], b"0" if test.is_statement else b"", lines]
            place = test.end
    return b"".join([*kept, code[place:]])
