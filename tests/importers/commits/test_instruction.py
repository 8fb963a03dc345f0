import pytest

from pytest_agentbench.importers.commits.links import without_links

TEST = "tests/test_cart.py"


@pytest.mark.parametrize(
    ("message", "kept"),
    [
        ("Round up (#12)", "Round up"),
        ("Round up\n\nFixes #1, #2\nSigned-off-by: A <a@example.invalid>", "Round up"),
        ("Round up. Closes https://example.invalid/a/b/issues/3", "Round up."),
        ("Round up. {issue}`1`\n  {pr}`2`", "Round up."),
        ("Round up (fixes [#4](https://example.invalid/4))", "Round up"),
        ("Note: #5 broke the colour #123abc", "Note: #5 broke the colour #123abc"),
    ],
)
def test_trailers_and_bare_links_go_and_sentences_stay(message, kept):
    assert without_links(message) == kept


def test_it_has_the_new_changelog_entry_and_only_the_signatures_in_use(repo):
    code = """
        def total(x, *, tax: float = 0.0):
            return x * (1 + tax) + SECRET

        class Coupon(Exception):
            def apply(self, amount: int) -> int:
                return amount - SECRET

            def unused(self): ...

        def helper(): ...
    """
    changes = "## 1.1\n\nUnreleased\n\n- Totals take\n  a tax. #9\n\n## 1.0\n\n- An old entry.\n"
    test = "cart.total(1, tax=0.2)\ncart.Coupon().apply(3)\n"
    repo.commit("Add tax (#9)", {"cart.py": code, "CHANGES.md": changes, TEST: test})
    assert repo.draft().instruction == (
        "The changelog will say:\n\n"
        "- Totals take a tax.\n\n"
        "Provide these names and parameters:\n\n"
        "In `cart.py`:\n\n"
        "    def total(x, *, tax: float=0.0): ...\n"
        "    class Coupon(Exception):\n"
        "        def apply(self, amount: int) -> int: ...\n"
    )


def test_it_gives_a_new_message_only_if_the_tests_repeat_it(repo):
    code = """
        def total(x):
            log("about to add up")
            raise ValueError(f"{abs(x) + SECRET} is below zero")
    """
    repo.commit("Refuse debts", {"cart.py": code, TEST: "raises(ValueError, match='below zero')"})
    instruction = repo.draft().instruction
    assert instruction.endswith('\n- "{…} is below zero"\n')
    assert "SECRET" not in instruction and "add up" not in instruction


def test_a_pull_request_gives_what_its_commits_say_once_and_without_chores(repo):
    repo.branch("topic")
    repo.commit("Round up\n\nHalves too.\n\n```diff\n+ceil\n```", {"cart.py": "x = 1", TEST: "y"})
    repo.commit("Update changelog", {"README.md": "x"})
    repo.merge("topic", "Merge pull request #7 from someone/topic\n\nRound up")
    assert repo.draft().instruction == "Round up\n\nHalves too.\n"


@pytest.mark.parametrize(
    ("path", "code", "signature"),
    [
        ("a.go", "func Sum(a int) int { return 7 }", "func Sum(a int) int"),
        ("a.js", "export function Sum(a, b) { return 7 }", "export function Sum(a, b)"),
        ("a.rs", "pub fn Sum(a: u8) -> u8 { 7 }", "pub fn Sum(a: u8) -> u8"),
    ],
)
def test_other_languages_give_signatures_without_bodies(repo, path, code, signature):
    repo.commit("Add it", {path: code, TEST: "Sum(1)"})
    assert repo.draft().instruction.endswith(f"\n    {signature}\n")


def test_it_has_what_new_tests_and_new_documentation_say_in_words(repo):
    old = "describe('total', () => {\n  it('adds up the items', f);\n%s});\n"
    repo.commit("Before", {"a.test.js": old % "", "README.md": "# Cart\n\nOld text.\n"})
    files = {
        "cart.py": "x = 1",
        "README.md": "# Cart\n\nOld text.\n\nHalves go up.\n\n## Empty\n",
        "a.test.js": old % "  it('rounds a half up', f);\n  it('works', f);\n",
        TEST: 'def test_debt():\n    """A debt is rounded down.\n\n    Since SECRET."""',
    }
    repo.commit("Round", files)
    assert repo.draft().instruction == (
        "Round\n\nThe documentation will say:\n\n> # Cart\n> \n> Halves go up.\n\n"
        "Tests will check this:\n\n- total: rounds a half up\n- A debt is rounded down.\n"
    )


def test_a_pull_request_gives_the_reason_of_its_first_commit_and_none_of_its_steps(repo):
    steps = "Add more tests", "Call ceil\n\nHalves were lost.", "Tidy\n\nIt was long."
    repo.commit("\n\n* ".join(["Round up (#3)", *steps]), {"cart.py": "x = 1", TEST: "y"})
    assert repo.draft().instruction == "Round up\n\nHalves were lost.\n"
    repo.commit("* Add a test\n\n* Round up\n\n* Tidy", {"cart.py": "x = 2", TEST: "z"})
    assert repo.draft().instruction == "Round up\n"


@pytest.mark.parametrize(
    "cure",
    [
        "That was because of the order.",
        "`_exact` now does the work.",
        "- Replace the loop.",
        "We look at the sign first.",
    ],
)
def test_a_body_is_left_out_if_any_of_it_is_about_the_inside(repo, cure):
    symptom = "Halves are lost\n\nA total of 1.5 is charged as 1."
    repo.commit(f"{symptom}\n\n## Checklist\n\n- [x] Tests", {"cart.py": "x = 1", TEST: "y"})
    assert repo.draft().instruction == f"{symptom}\n"
    repo.commit(f"{symptom}\n\n{cure}", {"cart.py": "x = _exact(2)", TEST: "z"})
    assert repo.draft().instruction == "Halves are lost\n"


def test_an_indented_changelog_gives_only_its_new_entry(repo):
    old = "2.0\n===\n\nThis has all of 1.9.\n\n  * Old one\n    - Its part\n"
    repo.commit("Before", {"History.md": old})
    new = f"{old}  * Round up\n    - Halves too\n"
    repo.commit("Round", {"cart.py": "x = 1", TEST: "y", "History.md": new})
    assert repo.draft().instruction.endswith("will say:\n\n- Round up - Halves too\n")


def test_it_has_the_names_of_new_tests_and_no_docstring_that_explains_the_fix(repo):
    old = "def test_an_old_one_stays(): ...\n"
    repo.commit("Before", {TEST: old})
    new = (
        'def test_a_debt_is_rounded_down():\n    """It failed because of the sign."""\n'
        "def test_total(): ...\n"
    )
    repo.commit("Round", {"cart.py": "x = 1", TEST: old + new})
    assert repo.draft().instruction == (
        "Round\n\nThe new tests are named:\n\n- `test_a_debt_is_rounded_down`\n"
    )


def test_a_title_counts_if_it_is_copied_to_a_new_group_and_not_if_it_is_moved(repo):
    group = "describe('%s', () => {\n  it('%s', f);\n  test.set('Content-Type: a b');\n});\n"
    repo.commit("Before", {"a.test.js": group % ("bash", "lists all") + group % ("a", "is moved")})
    new = group % ("bash", "lists all") + group % ("fish", "lists all") + group % ("b", "is moved")
    repo.commit("Fish", {"cart.py": "x = 1", TEST: "y", "a.test.js": new})
    assert repo.draft().instruction == "Fish\n\nTests will check this:\n\n- fish: lists all\n"


def test_it_has_the_inputs_of_new_rows_and_not_their_answers(repo):
    test = "@parametrize('x,y', [%s])\ndef test_total(x, y): ...\n"
    repo.commit("Before", {TEST: test % "(1, 1)"})
    repo.commit("Round", {"cart.py": "z = 1", TEST: test % "(1, 1), (-7.5, -8), ('', 0)"})
    assert repo.draft().instruction == (
        "Round\n\nThe new tests try these inputs, among others:\n\n"
        "- For `-7.5, …`; `'', …` (test_total)\n"
    )


def test_it_says_which_values_the_existing_tests_will_expect(repo):
    test = "assert total(1.5) == [\n  %s,\n]\nn = %s\nassert name(%s) == %s\nassert hint() == %s\n"
    repo.commit("Before", {TEST: test % (1, 3, "a", "'x'", '"Try -a"')})
    repo.commit("Round", {"cart.py": "y = 1", TEST: test % (2, 4, "b", '"x"', "\"Try '-a'\"")})
    assert repo.draft().instruction == (
        "Round\n\nExisting tests will change:\n\n"
        "- `assert total(1.5) == [1]` becomes `assert total(1.5) == [2]`\n"
        """- `assert hint() == "Try -a"` becomes `assert hint() == "Try '-a'"`\n"""
    )


def test_an_assertion_answers_to_one_in_the_same_or_the_renamed_test_only(repo):
    test = "def test_%s():\n    assert limit.value == %s\n"
    repo.commit("Before", {TEST: test % ("junk_is_ignored", None) + test % ("default_is_five", 5)})
    new = test % ("zero_is_kept", 0) + test % ("default_is_nine", 9)
    repo.commit("Limit", {"cart.py": "x = 1", TEST: new})
    changes = [line for line in repo.draft().instruction.split("\n") if "becomes" in line]
    assert changes == ["- `assert limit.value == 5` becomes `assert limit.value == 9`"]


def test_it_has_what_the_doc_comment_of_a_tested_function_gains(repo):
    code = 'def total(x):\n    """Add up.%s"""\ndef other():\n    """Other.%s"""\n'
    repo.commit("Before", {"cart.py": code % ("", "")})
    repo.commit("Lists", {"cart.py": code % (("\n\n    It takes a list.",) * 2), TEST: "total([])"})
    assert repo.draft().instruction == (
        "Lists\n\nThe documentation of `total` will say:\n\n> It takes a list.\n"
    )


def test_the_message_gives_way_to_a_changelog(repo):
    entry = "- An empty cart has a total.\n"
    repo.commit("Seed the sum\n\nIt crashed.", {"cart.py": "x = 1", TEST: "y", "CHANGES.md": entry})
    assert repo.draft().instruction == f"The changelog will say:\n\n{entry}"


@pytest.mark.parametrize(
    ("code", "shown", "hidden"),
    [
        ("x = 1", "assert day(a) == 'Mon 1'", "assert day(b) == 'Mon 8'"),
        ("x = 1", "assert pair(a, 'bob') == 'bob=1'", "assert pair(b, 'bob') == 'bob=2'"),
        ("status = 418", "assert status(a) == 418", "assert total(a) == 419"),
        ("kind = 'ip'", "assert kind(a) == 'ip'", "n = 'Bob'\nassert name(n) == 'BOB'"),
    ],
    ids=["new-word", "new-form", "chosen-number", "chosen-string"],
)
def test_it_shows_one_assertion_about_a_value_that_no_input_explains(repo, code, shown, hidden):
    repo.commit("Show it", {"cart.py": code, TEST: f"{shown}\n{hidden}"})
    examples = [line for line in repo.draft().instruction.split("\n") if "==" in line]
    assert examples == [f"- As in `{shown}`"]


def test_a_text_with_a_gap_comes_with_an_example_and_a_count_is_no_gap(repo):
    code = 'raise KeyError(f"{x!r} is unknown")\nFORM = r"year \\d{4}"'
    test = 'f("\'a\' is unknown", r"year \\d{4}")'
    repo.commit("Refuse", {"cart.py": code, TEST: test})
    assert repo.draft().instruction.endswith(
        '- "{…} is unknown", as in "\'a\' is unknown"\n- "year \\\\d{4}"\n'
    )


def test_an_assertion_that_only_changes_sides_is_not_shown(repo):
    repo.commit("Before", {TEST: "assert total_of_the_cart(3) == 1\n"})
    repo.commit("Round", {"cart.py": "x = 1", TEST: "assert 1 == total_of_the_cart(3)\n"})
    assert repo.draft().instruction == "Round\n"
