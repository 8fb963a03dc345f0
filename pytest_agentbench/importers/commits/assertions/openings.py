"""Where the tests of a file begin."""

import re
from bisect import bisect_right
from functools import lru_cache

from pytest_agentbench.importers.commits.source import Literal, Source

TEST_NAME = re.compile(r"(?:def|func|fn) ((?:test_|Test)\w+)\(")
OPENS_A_GROUP = re.compile(r"(?<![\w$.])(describe|context|suite)(\.\w+)?\($")
_OPENS_A_TEST = re.compile(
    r"(?<![\w$.])((it|test)(\.(only|concurrent|serial|sequential))?|t\.(Run|test))\($|\]\)\($"
)


def is_title(string: Literal) -> bool:
    """Whether a string is the name of a test or of a group of tests."""
    return bool(_OPENS_A_TEST.search(string.before) or OPENS_A_GROUP.search(string.before))


@lru_cache(maxsize=8)
def openings(source: Source) -> list[tuple[int, str]]:
    """Return the line and the name of each test or group of tests, in order."""
    named = ((n, name) for n, line in enumerate(source.bare) for name in TEST_NAME.findall(line))
    titled = ((e.lines[0], " ".join(e.text.split())) for e in source.strings if is_title(e))
    return sorted([*named, *titled])


def name_at(source: Source, line: int, *, is_decorator: bool = False) -> str:
    """Return the name of the test that a line belongs to."""
    tests = openings(source)
    index = bisect_right(tests, line, key=lambda each: each[0]) - (not is_decorator)
    return tests[index][1] if 0 <= index < len(tests) else ""
