import pytest

from pytest_agentbench.importers.commits.screening import Dropped

TOTAL = "def total(x):\n    return x\n"
TEST = "tests/test_cart.py"
DROPS = {
    "no_code": {"README.md": "Hello", TEST: "cart.total(1)"},
    "no_tests": {"cart.py": "x = 1"},
    "move": {"cart.py": "from sums import total\n", "sums.py": TOTAL, TEST: "import sums"},
    "private_name": {"cart.py": TOTAL + "def _cents(x): ...", TEST: "cart._cents(1)"},
    "too_large": {TEST: "x", **{f"m{n}.py": "x = 1" for n in range(41)}},
}


@pytest.mark.parametrize("reason", DROPS)
def test_a_commit_that_makes_no_case_is_dropped_with_its_reason(repo, reason):
    repo.commit("Change it", DROPS[reason])
    with pytest.raises(Dropped, match=f"^{reason}: "):
        repo.draft()


@pytest.mark.parametrize(
    "files",
    [
        {"_sums.py": "ZERO = 0", TEST: "from _sums import ZERO"},
        {"cart.py": TOTAL + "_RATE = 2", TEST: "monkeypatch.setattr('cart._RATE', 3)"},
        {"cart.py": "class C:\n def __init__(self):\n  self._n = 1", TEST: "cart.C()._n"},
        {"cart.go": "func cents() int {\n}", "cart_test.go": "cents()", TEST: "x"},
    ],
    ids=["module", "patched", "attribute", "go"],
)
def test_a_new_private_name_is_found_in_each_form(repo, files):
    repo.commit("Change it", files)
    with pytest.raises(Dropped, match=r"^private_name: "):
        repo.draft()


def test_a_new_name_in_a_private_module_is_private(repo):
    repo.commit("Hide", {"_system.py": "WIN = 0\n"})
    repo.commit("Skip", {"_system.py": "WIN = 0\nMAC = 0\n", TEST: "from _system import MAC"})
    with pytest.raises(Dropped, match=r"need the new _system\.MAC"):
        repo.draft()


def test_a_backport_with_other_docstrings_and_tests_is_the_same_change(repo):
    def fingerprint(version):
        repo.branch(version)
        code = f'"""Since {version}."""\n' + "".join(f"step({n})\n" for n in range(5))
        repo.commit("Fix", {"cart.py": code, TEST: version})
        return repo.draft().fingerprint

    assert fingerprint("one") == fingerprint("two")


def test_a_private_name_that_is_old_or_only_talked_about_does_no_harm(repo):
    repo.commit("Hide", {"cart.py": "def _old(): ...\n"})
    test = 'def test_it():\n    """See _new."""\n    cart._old()  # calls _new\n'
    repo.commit("Fix", {"cart.py": "def _old(): _new()\ndef _new(): ...\n", TEST: test})
    assert repo.draft().instruction.startswith("Fix\n\nTo reproduce")


def test_a_new_order_of_lines_in_one_file_is_no_move(repo):
    repo.commit("Two steps", {"cart.py": "a()\nb()\n"})
    repo.commit("Do b first", {"cart.py": "b()\na()\n", TEST: "x"})
    assert repo.draft().instruction == "Do b first\n"


def test_a_commit_that_says_nothing_is_dropped(repo):
    repo.commit("Fixes #12", {"cart.py": "x = 1", TEST: "x"})
    with pytest.raises(Dropped, match=r"^no_message: "):
        repo.draft()


def test_tests_that_call_a_private_function_in_a_new_way_drop_the_commit(repo):
    repo.commit("Hide", {"cart.py": "def _cents(x): ...\n"})
    repo.commit("Fix", {"cart.py": "def _cents(up, x): ...\n", TEST: "cart._cents(True, 1)"})
    with pytest.raises(Dropped, match="need the new parameters of _cents"):
        repo.draft()
