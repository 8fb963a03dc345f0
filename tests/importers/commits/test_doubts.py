import pytest

from pytest_agentbench.importers.commits.case_files import fields_of
from pytest_agentbench.importers.commits.doubts import doubts

TEST = "tests/test_cart.py"
SYMPTOM = "A total of 1.5 is charged as 1 instead of 2."
REPORT = f"{SYMPTOM} " * 6


def found(repo, instruction):
    return list(doubts(instruction, repo.draft().edits))


@pytest.mark.parametrize(
    ("said", "doubt"),
    [
        ("Halves are lost", "It describes the change in 3 words."),
        ("Improve the totals of large carts", "It says `Improve`, and may not say what should"),
        (f"{SYMPTOM} That is because of a cast.", "It may describe the fix, and not the symptom"),
        (f"Copy the lines of a cart. {REPORT}", "It may describe the fix, and not the symptom"),
        (f"{REPORT} See `_cents`.", "It names parts of the code that the tests do not use"),
    ],
)
def test_its_words_can_raise_a_doubt(repo, tmp_path, said, doubt):
    repo.commit("Before", {"cart.py": "_cents = 1\n"})
    repo.commit(said, {"cart.py": "_cents = 1\nx = 2\n", TEST: "y"})
    (only,) = found(repo, said)
    assert only.startswith(doubt)
    assert fields_of(repo.draft(), repo.clone, tmp_path)["tags"][-1] == "doubtful"
    assert found(repo, SYMPTOM) == found(repo, f"{REPORT} That is because of a bug.") == []


@pytest.mark.parametrize(
    ("code", "before", "after", "doubt"),
    [
        ("# " + "why " * 20 + "\nx = 2", "", "y", "the reference needs 20 words of comments."),
        ("x = 2", "assert total(1) == 1", "y", "stop expecting `assert total(1) == 1`."),
        ("x = 2", "a\nb\nc\nd\ne\nf\n", "y", "It is brief, but 6 lines of existing tests change."),
        ("x = o.is_gift", "", "f(is_gift=1)", "both use what it does not name: `is_gift`."),
        ("x = 2", "", f"assert y == '{'a b' * 100}'", "expect a long text that it does not give."),
    ],
    ids=["comments", "dropped", "rewritten", "shared", "long"],
)
def test_a_summary_of_a_change_that_is_not_plain_raises_one(repo, code, before, after, doubt):
    repo.commit("Before", {"cart.py": "x = 1", TEST: before})
    repo.commit(SYMPTOM, {"cart.py": code, TEST: after})
    (only,) = found(repo, SYMPTOM)
    assert only.endswith(doubt)
    assert found(repo, REPORT) == []
