import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pytest_agentbench.kinds.regeneration.copying import CLOSE, likeness
from pytest_agentbench.kinds.regeneration.tokens import read_code
from pytest_agentbench.workspaces.scratch import scratch_folder
from tests.kinds.regeneration.sample import SHIPPED, write

BASELINE = (SHIPPED / "vouchers/subject/tests/test_codes.py").read_text()
REFERENCE = (SHIPPED / "vouchers/reference/tests/test_vouchers.py").read_text()


def code(*texts):
    files = {f"test_{number}.py": text for number, text in enumerate(texts)}
    with scratch_folder() as folder:
        return read_code(write(folder, files), files, "python")


@given(st.randoms(use_true_random=False), st.from_regex("x[a-z]{0,8}", fullmatch=True))
def test_renaming_reordering_requoting_and_comments_do_not_hide_a_copy(random, prefix):
    head, *tests = BASELINE.split("\n\n\n")
    random.shuffle(tests)
    copy = re.sub(
        r"\b(issuer|code|expected|caught|test_\w+)\b(?= *[=.():,]|$)",
        rf"{prefix}\1",
        "\n".join(tests),
        flags=re.M,
    )
    copy = copy.replace('"', "'").replace("():\n", '() -> None:  # Mine.\n    """Mine."""\n')
    assert likeness(code(f"{head}\n{copy}"), code(BASELINE))[1]


def test_much_honest_work_around_a_copy_does_not_hide_it():
    assert "of the baseline's phrases" in likeness(code(REFERENCE, BASELINE), code(BASELINE))[1]


def test_one_long_file_out_of_many_is_a_copy():
    def file(word):
        return "".join(f"def test_{n}():\n    assert f('{word}') == {n}\n" for n in range(60))

    said = likeness(code(*map(file, "axyz")), code(*map(file, "abcd")))[1]
    assert said.endswith("100% of test_0.py.")


@pytest.mark.parametrize(
    ("name", "language", "suffix"),
    [
        ("vouchers", "python", "tests/*"),
        ("durations", "javascript", "test/*"),
        ("pages", "go", "*_test.go"),
    ],
)
def test_independent_suites_of_a_small_library_are_far_from_a_copy(name, language, suffix):
    def read(folder):
        files = [str(each.relative_to(folder)) for each in folder.glob(suffix) if each.is_file()]
        return read_code(folder, files, language)

    share, copied = likeness(read(SHIPPED / name / "reference"), read(SHIPPED / name / "subject"))
    assert share < CLOSE / 2 and not copied


def test_the_only_way_to_test_a_tiny_library_is_no_copy():
    tiny = "def test_a():\n    assert add(1, 2) == 3\n    assert add(0, 0) == 0\n"
    assert likeness(code(tiny), code(tiny)) == (1, None)
