import pytest

from pytest_agentbench.importers.commits.case_files import fields_of
from pytest_agentbench.importers.commits.flags import flags_of

TEST = "tests/test_cart.py"
SYMPTOM = "A total of 1.5 is charged as 1, and it should be charged as 2."
CEIL = {
    "cart.py": "import math\ndef total(x):\n    return math.ceil(x * RATE)\n",
    TEST: "assert cart.total(1.5) == 2",
}


def flags(repo, instruction=None):
    """Return the flags, but for the weaker signs, which have their own tests."""
    draft = repo.draft()
    found = flags_of(instruction or draft.instruction, draft.edits)
    return "\n".join(f"{each.kind}: {each.detail}" for each in found if each.kind != "doubtful")


def test_a_message_about_the_fix_is_a_leak_and_one_about_the_symptom_is_not(repo):
    repo.commit(SYMPTOM, CEIL)
    assert flags(repo) == ""
    assert flags(repo, f"{SYMPTOM} Customers see 1 instead of 2 from `cart.total`.") == ""
    for said, found in {
        "Return math.ceil(x * RATE).": "It quotes the reference's code",
        "See `ceil`.": "It names what the reference uses inside, and no test needs: `ceil`",
        "Use ceil instead of truncating.": "It says how to change the code",
        "Add a missing None check.": "It says how to change the code",
    }.items():
        assert flags(repo, f"{SYMPTOM} {said}").startswith(f"leak: {found}")


@pytest.mark.parametrize(
    ("before", "after", "message"),
    [
        ("ok = n < limit", "ok = n <= limit", "Change < to <= in the test of the limit of a cart"),
        ("remove(f)", "f.close()\nremove(f)", "Close the receipt before it is removed from disk"),
        ("k = a.lower()", "k = a.casefold()", "Fix the lookup of coupons by calling casefold"),
    ],
)
def test_a_leak_gets_its_tags(repo, tmp_path, before, after, message):
    repo.commit("Before", {"cart.py": before})
    repo.commit(message, {"cart.py": after, TEST: "cart.total(1)"})
    assert fields_of(repo.draft(), repo.clone, tmp_path)["tags"][:2] == ["flagged", "leak"]
    (tmp_path / "instruction.md").write_text(SYMPTOM)
    assert "tags" not in fields_of(repo.draft(), repo.clone, tmp_path)


@pytest.mark.parametrize(
    ("files", "name", "text", "error"),
    [
        (
            {
                "cart.py": "def refund(x):\n    raise KeyError(f'{x} is below zero')",
                TEST: "with raises(KeyError, match='below zero'): cart.refund('my input')",
            },
            "refund",
            "below zero",
            "KeyError",
        ),
        (
            {
                "cart.js": "export function refund(x) { throw new RangeError(`${x} is too low`) }",
                "cart.test.js": "assert.throws(() => refund('my input'), RangeError, /too low/)",
            },
            "refund",
            "too low",
            "RangeError",
        ),
        (
            {
                "cart.go": 'func Refund() error { return fmt.Errorf("%w: no cash left", io.EOF) }',
                "cart_test.go": 'func T() { check(errors.Is(Refund(), io.EOF), "no cash") }',
            },
            "Refund",
            "no cash",
            "EOF",
        ),
    ],
    ids=["python", "javascript", "go"],
)
def test_what_the_tests_need_is_given_and_an_instruction_without_it_is_flagged(
    repo, files, name, text, error
):
    repo.commit(f"{SYMPTOM} Allow refunds.", {TEST: "x", **files})
    assert flags(repo) == ""
    assert flags(repo, SYMPTOM).splitlines() == [
        f"unstated: The tests use names that it does not give: `{name}`.",
        f"unstated: The tests expect strings that it does not give: `{text}`.",
        f"unstated: The tests expect types of error that it does not give: `{error}`.",
        f"vague: It does not say what these new names are for: `{name}`.",
    ]


def test_a_report_may_fill_the_gap_of_a_text_and_name_the_error_that_callers_see(repo):
    code = "throw new TypeError(`the limit ${x} is invalid`)"
    repo.commit(
        "Refuse", {"cart.js": code, "a.test.js": "f(`the limit ${y} is invalid`)", TEST: "x"}
    )
    assert flags(repo, f'{SYMPTOM} It should throw a TypeError: the limit "abc" is invalid.') == ""
    assert "`the limit is invalid`" in flags(repo, SYMPTOM)


def test_an_option_that_nothing_declares_is_flagged_unless_the_start_has_it(repo):
    repo.commit("Before", {"other.js": "settings.currency"})
    code = "function total(o) { return Math.hypot(o.roundUp, o.currency) }"
    test = "total({ roundUp: true, currency: Math.hypot(1), ownKey: 1 })"
    repo.commit(SYMPTOM, {"cart.js": code, "cart.test.js": test, TEST: "x"})
    assert flags(repo) == "unstated: The tests use names that it does not give: `roundUp`."


def test_a_few_words_are_vague(repo):
    repo.commit("Fix totals. Thanks @someone for the long and very helpful report.", CEIL)
    assert flags(repo) == "vague: It has only 2 different words."


def test_rows_that_it_lacks_and_a_chore_whose_tests_change_are_vague(repo):
    rows = "".join(f'    ("1.{n}", 2),\n' for n in range(2, 6))
    repo.commit(SYMPTOM, {**CEIL, TEST: f"for row in [\n{rows}]: ..."})
    assert flags(repo) == ""
    assert flags(repo, f"refactor: {SYMPTOM}").splitlines() == [
        "vague: It calls the change a chore or a refactoring, but tests change with it.",
        'vague: The tests try 3 inputs that it does not give: `"1.2", …`, `"1.3", …`, `"1.4", …`.',
    ]


def test_values_that_it_lacks_are_unstated(repo):
    repo.commit("Before", {TEST: "assert fee(a) == 30"})
    repo.commit(SYMPTOM, {"cart.py": "code = 418", TEST: "assert fee(a) == 45\nassert b == 418"})
    assert flags(repo) == flags(repo, f"{SYMPTOM} The fee is 45, and the code 418.") == ""
    assert flags(repo, SYMPTOM) == (
        "unstated: The tests expect values that it does not give: "
        "`assert fee(a) == 45`, `assert b == 418`."
    )


def test_what_it_quotes_of_the_tests_is_no_leak_and_no_description(repo):
    test = (
        "def test_it():\n    use = math.ceil(x * RATE)  # instead\n    add_a_check(use, the, lock)"
    )
    repo.commit("Totals", {**CEIL, TEST: test})
    assert "math.ceil" in repo.draft().instruction
    assert flags(repo) == "vague: It has only 1 different word."


def test_a_line_to_delete_is_a_leak(repo):
    repo.commit("Before", {"cart.py": "a = 1\nself.sum += int(n)\n"})
    said = f"{SYMPTOM}\n\n    self.sum += int(n)"
    repo.commit(said, {"cart.py": "a = 1\n", TEST: "x"})
    assert flags(repo) == ""  # The body is left out.
    assert flags(repo, said) == "leak: It quotes the reference's code: `self.sum += int(n)`."


def test_a_line_to_delete_is_a_leak_though_another_like_it_stays(repo):
    repo.commit("Before", {"cart.py": "self.sum += int(n)\na = 1\nself.sum += int(n)\n"})
    after = {"cart.py": "self.sum += int(n)\na = 1\n", TEST: "x"}
    said = f"{SYMPTOM}\n\n    self.sum += int(n)"
    repo.commit(said, after)
    assert flags(repo) == ""  # The body is left out.
    assert flags(repo, said) == "leak: It quotes the reference's code: `self.sum += int(n)`."


def test_a_means_to_an_end_is_a_leak_if_it_names_a_part_of_the_fix(repo):
    repo.commit(SYMPTOM, CEIL)
    for said in ("Take the ceil to avoid losing cents.", "Pass the sum through ceil."):
        assert flags(repo, f"{SYMPTOM} {said}") == f"leak: It says how to change the code: `{said}`"
    assert flags(repo, f"{SYMPTOM} Charge more to avoid losing cents.") == ""


def test_repeats_links_and_the_names_of_tests_are_no_description(repo):
    repo.commit(SYMPTOM, CEIL)
    said = (
        "fix: wrong totals\n\nWrong totals https://example.invalid/a/long/way/to/go\n\n"
        "The new tests are named:\n\n- `test_a_half_goes_up`\n"
    )
    assert flags(repo, said) == "vague: It has only 2 different words."
    assert flags(repo, f"{SYMPTOM}\n\nRevert the fast totals.") == (
        "vague: It asks to revert earlier work, which the agent cannot see."
    )


@pytest.mark.parametrize(
    ("line", "most", "found"),
    [("v{} = 1", 20, "changes 21 lines of code"), ("if v{}: f()", 4, "has 5 new conditions")],
)
def test_a_large_change_needs_a_long_description(repo, line, most, found):
    for size, flag in (most, ""), (most + 1, f"vague: It is brief, but the reference {found}."):
        code = "".join(line.format(f"{size}_{n}") + "\n" for n in range(size))
        repo.commit(SYMPTOM, {"cart.py": code, TEST: f"x{size}"})
        assert flags(repo) == flag
    assert flags(repo, f"{SYMPTOM} " * 7) == ""
    assert flags(repo, "The changelog will say:\n\n- " + f"{SYMPTOM} " * 7) == flag


def test_a_new_name_with_nothing_but_its_signature_is_vague(repo):
    repo.commit(SYMPTOM, {"cart.py": "def net_price(x): ...", TEST: "cart.net_price(1)"})
    assert flags(repo) == "vague: It does not say what these new names are for: `net_price`."
    assert flags(repo, f"Net prices have no tax.\n{repo.draft().instruction}") == ""


def test_tests_that_watch_the_calls_of_the_code_are_flagged(repo):
    test = "with mock.patch('cart.log') as log: client.patch('/')\nlog.assert_called_once()"
    repo.commit(SYMPTOM, {**CEIL, TEST: test})
    assert flags(repo) == (
        "unstated: The tests watch which calls the code makes: `assert_called_once`, `mock.patch`."
    )


def test_an_order_is_a_leak_if_the_fix_only_moves_lines(repo):
    said = "Coupons are taken off after the tax has been added to a total."
    repo.commit("Before", {"cart.py": "take_off()\nadd_on()\n"})
    repo.commit(said, {"cart.py": "add_on()\ntake_off()\n", TEST: "x"})
    assert flags(repo) == f"leak: It says how to change the code: `{said}`"
    assert flags(repo, f"{SYMPTOM} Have it call add directly.").startswith("leak: It says how")
    repo.commit(said, CEIL)
    assert flags(repo) == ""


def test_tests_that_change_only_in_data_are_flagged(repo):
    repo.commit(SYMPTOM, {"cart.py": "x = 1", "tests/totals.yml": "1.5: 2"})
    assert flags(repo) == "unstated: The tests change only in data: `tests/totals.yml`."
