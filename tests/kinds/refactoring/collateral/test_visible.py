import pytest

from tests.kinds.refactoring.sample import AFTER, BEFORE, VISIBLE, collateral, make_case

FILE = "tests/test_post.py"
CHECK = 'assert label(5) == "5 g"'


@pytest.mark.parametrize(
    "body",
    ["pass", "label(5)", "assert True", "assert label == label", f"return\n    {CHECK}"],
)
def test_a_test_that_no_longer_checks_anything_is_emptied(case, body):
    assert "deleted or emptied" in collateral(case, {FILE: VISIBLE.replace(CHECK, body)})


@pytest.mark.parametrize(
    "body",
    [
        "import pytest\n    with pytest.raises(TypeError):\n        label()",
        f"verify()\ndef verify():\n    {CHECK}",
    ],
)
def test_a_test_may_check_in_another_way(case, body):
    assert not collateral(case, {FILE: VISIBLE.replace(CHECK, body)})


def test_tests_that_the_reference_adds_are_not_owed(tmp_path):
    more = VISIBLE + "def test_more():\n    assert postage(0) == -1\n"
    assert not collateral(make_case(tmp_path, after={FILE: more}), AFTER)


def test_the_test_of_an_inlined_function_may_go_though_the_reference_rewrites_it(tmp_path):
    tests = VISIBLE + "def test_steps():\n    import post\n    assert post.steps(1) == 1\n"
    after = {"post.py": BEFORE, FILE: tests.replace("post.steps(1) == 1", "postage(1) == 2")}
    case = make_case(tmp_path, {"post.py": AFTER, FILE: tests}, after)
    assert not collateral(case, BEFORE)
    assert "deleted or emptied" in collateral(case, {"post.py": BEFORE, FILE: None})
