import shutil
from pathlib import Path

import pytest

from pytest_agentbench.experiments.templates import render
from pytest_agentbench.kinds.refactoring.kind import Refactoring
from pytest_agentbench.workspaces.solutions import apply_edits, edits
from tests.kinds.refactoring.sample import (
    AFTER,
    BEFORE,
    FIELDS,
    SANDBOX,
    VISIBLE,
    WRONG,
    candidate,
    grade,
    make_case,
    tree,
    write,
)

ROOT = Path(__file__).parents[3]
FAILING = {"tests/test_post.py": VISIBLE.replace("== 2", "== 3")}


class Prover:
    sandbox = SANDBOX

    def __init__(self, case):
        self.case = case

    def verdict(self, solution):
        start, folder = self.case.folder / "before", candidate(self.case, BEFORE)
        shutil.copytree(start, folder, dirs_exist_ok=True)
        apply_edits(edits(solution, start), folder)
        return grade(self.case, folder)


class Driver:
    def __init__(self, case):
        self.case, self.prompts = case, []

    def render(self, template):
        assert template in Refactoring.templates
        return render((ROOT / template).read_text(), template, case=self.case)

    def session(self, prompt):
        self.prompts.append(prompt)


def test_a_case_file_with_a_shape_is_of_this_kind():
    assert Refactoring().recognises(FIELDS)
    assert not Refactoring().recognises({"instruction": "Fix it."})


def test_a_sound_case_passes_every_self_check(tmp_path):
    write(tmp_path / "mutants" / "behavior_wide_step", tree(WRONG))
    case = make_case(tmp_path)
    results = {name: prove(Prover(case)) for name, prove in Refactoring().self_checks(case).items()}
    assert results == dict.fromkeys(
        [
            *("reference", "before-tests", "before-shape", "stray-byte", "broken-syntax"),
            "mutant-behavior_wide_step",
        ]
    )


@pytest.mark.parametrize(
    ("name", "fields", "message"),
    [
        ("reference", {"after": FAILING}, "after/ should pass its own visible tests"),
        ("before-tests", {"before": FAILING}, "before/ should pass its own tests"),
        ("before-shape", {"before": AFTER}, "before/ should fail the shape check"),
    ],
)
def test_a_self_check_says_what_is_wrong_with_a_case(tmp_path, name, fields, message):
    case = make_case(tmp_path, **fields)
    assert message in Refactoring().self_checks(case)[name](Prover(case))


@pytest.mark.parametrize(
    "files",
    [
        {"tests/__init__.py": "", "tests/test_post.py": VISIBLE.replace("from ", "from ..")},
        {"__init__.py": "from .post import postage\n"},
    ],
    ids=["relative-test", "re-export"],
)
def test_a_tree_that_is_imported_as_a_package_has_its_visible_tests_run(tmp_path, files):
    case = make_case(tmp_path, {**files, "post.py": BEFORE}, files)
    assert Refactoring().self_checks(case)["before-tests"](Prover(case)) is None
    assert grade(case, files).passed
    wrong = tree(files)["tests/test_post.py"].replace("== 2", "== 3")
    failure = grade(case, {**files, "tests/test_post.py": wrong}).first_failure
    assert failure.name == "collateral"
    assert "\ntests/test_post.py::test_postage failed: assert 2 == 3" in failure.detail


def test_visible_tests_that_may_not_change_may_stay_on_the_old_interface(tmp_path):
    tests = {"tests/test_post.py": VISIBLE.replace("label", "tag")}
    before = {**tests, "post.py": BEFORE.replace("label", "tag")}
    case = make_case(tmp_path, before, tests, allowed_files=["post.py"], protected=[])
    assert Refactoring().self_checks(case)["reference"](Prover(case)) is None


def test_the_prompt_states_every_rule_and_nothing_held_out(tmp_path):
    driver = Driver(make_case(tmp_path, allowed_imports=["dataclasses"]))
    Refactoring().drive(driver.case, driver)
    (prompt,) = driver.prompts
    assert FIELDS["instruction"] in prompt
    assert "only these files: `post.py`, `tests/test_post.py`." in prompt
    assert "\n- These definitions must stay" in prompt
    assert "`post.py::label`.\n- Do not import" in prompt
    assert ", `dataclasses`." in prompt
    assert "`python -m pytest`" in prompt
    for secret in (FIELDS["notes"], "INVALID", "tests_after", str(tmp_path)):
        assert secret not in prompt
