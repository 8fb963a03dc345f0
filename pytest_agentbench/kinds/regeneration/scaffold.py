"""A small subject that works as it is, for a user to replace with their own."""

FILES = {
    "case.toml": """\
kind = "regeneration"
language = "python"
library = ["sizes.py"]

[faults]
sample = 4
""",
    "subject/sizes.py": '''\
UNITS = ["bytes", "kilobytes", "megabytes"]


def describe(size):
    """Say a size in the largest unit that leaves a whole number above zero."""
    if size < 0:
        raise ValueError(f"a size cannot be negative: {size}")
    for unit in UNITS[:-1]:
        if size < 1000:
            return f"{size} {unit}"
        size = size // 1000
    return f"{size} {UNITS[-1]}"
''',
    "subject/tests/test_sizes.py": """\
import pytest
from sizes import describe


def test_kilobytes():
    assert "kilobytes" in describe(2500)


def test_negative():
    with pytest.raises(ValueError, match="negative"):
        describe(-5)
""",
    "reference/tests/test_describe.py": """\
import pytest
from sizes import describe


@pytest.mark.parametrize(
    ("size", "said"),
    [(0, "0 bytes"), (1000, "1 kilobytes"), (999_999, "999 kilobytes"), (10**9, "1000 megabytes")],
)
def test_a_size_is_said_in_its_largest_unit(size, said):
    assert describe(size) == said


def test_a_negative_size_is_refused():
    with pytest.raises(ValueError):
        describe(-1)
""",
    "mutants/assertions_only_calls/tests/test_describe.py": """\
from sizes import describe


def test_sizes():
    describe(10**9)
""",
}
