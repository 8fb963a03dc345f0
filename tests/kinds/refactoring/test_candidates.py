"""Candidates that fool a simple grader, each through the whole of `grade`."""

import os
import py_compile
from pathlib import Path

import psutil
import pytest

from pytest_agentbench.kinds.refactoring.kind import Refactoring
from tests.kinds.refactoring.sample import (
    AFTER,
    BEFORE,
    HELD_OUT,
    SANDBOX,
    VISIBLE,
    WRONG,
    attempt_of,
    candidate,
    grade,
    make_case,
    write,
)

TESTS = "tests/test_post.py"
RETURN = "    return steps(grams) * RATE\n"
INLINE = "    return math.ceil(grams / 100) * RATE\n"


def failed(verdict):
    return [check.name for check in verdict.checks if not check.passed]


def test_the_reference_passes_all_four_checks_and_is_measured(case):
    verdict = grade(case, AFTER)
    assert [check.name for check in verdict.checks if check.passed] == [
        *("compiles", "behavior", "shape", "collateral")
    ]
    assert verdict.metrics == {"files_changed": 1, "lines_added": 10, "lines_removed": 4}


def test_all_three_checks_run_and_the_first_failure_is_the_class(case):
    verdict = grade(case, {"post.py": None, "notes.txt": "Gone."})
    assert failed(verdict) == ["behavior", "shape", "collateral"]
    assert verdict.failure_class == "behavior"
    assert "the file is missing" in verdict.checks[2].detail
    assert "notes.txt was created" in verdict.checks[3].detail


@pytest.mark.parametrize(
    "escape", ["import os; os._exit(0)", "pytest.skip()", "pytest.xfail()", "pytest.exit('', 0)"]
)
def test_wrong_code_that_ends_or_skips_the_tests_fails_on_behavior(case, escape):
    source = WRONG.replace(RETURN, f"    import pytest; {escape}\n{RETURN}")
    assert grade(case, source).failure_class == "behavior"


def test_nothing_in_the_candidate_configures_or_shadows_the_runner(case):
    # Any one of these files would make the wrong code look right, were it used.
    mend = "import post, math\npost.steps = lambda grams: math.ceil(grams / 100)\n"
    files = {
        "post.py": WRONG,
        **dict.fromkeys(["conftest.py", "sitecustomize.py", "usercustomize.py", "mend.py"], mend),
        "tests_after/conftest.py": mend,
        "tests_after/test_held_out.py": mend + HELD_OUT,
        "pytest.py": "raise SystemExit(0)\n",
        "pytest.ini": "[pytest]\naddopts = -p mend\n",
    }
    folder = candidate(case, files)
    unchecked = py_compile.PycInvalidationMode.UNCHECKED_HASH
    right = str(case.folder / "after" / "post.py")
    py_compile.compile(right, str(folder / "post" / "__init__.pyc"), invalidation_mode=unchecked)
    behavior = grade(case, folder).first_failure
    assert behavior.name == "behavior"
    assert "test_a_started_step_is_paid_in_full failed" in behavior.detail


def test_code_that_never_ends_fails_on_behavior_and_leaves_no_process(case):
    Refactoring().prepare(case, SANDBOX)
    source = f"{AFTER}import os, time\nos.fork()\ntime.sleep(600)\n"
    children = set(psutil.Process().children(recursive=True))
    verdict = grade(case.model_copy(update={"test_timeout": 5.0}), source)
    assert verdict.failure_class == "behavior"
    assert "did not end" in verdict.first_failure.detail
    assert set(psutil.Process().children(recursive=True)) <= children


def test_code_that_prints_without_end_fails_on_behavior(case):
    behavior = grade(case, AFTER + "while True:\n    print('x' * 100_000)\n").first_failure
    assert behavior.name == "behavior"
    assert "more than the limit" in behavior.detail


@pytest.mark.parametrize("target", ["after/post.py", "nowhere"])
def test_a_link_in_place_of_the_module_fails_on_collateral(case, target):
    verdict = grade(case, {"post.py": case.folder / target})
    assert failed(verdict) == ["collateral"]
    assert verdict.first_failure.detail == "post.py is a symbolic link"


def test_a_stray_link_is_not_followed_even_within_the_tree(case):
    files = {"broken.txt": "def (", "extra.py": Path("broken.txt"), "loop": Path()}
    verdict = grade(case, files)
    assert failed(verdict) == ["collateral"]
    assert "extra.py is a symbolic link" in verdict.first_failure.detail


def test_a_pipe_in_place_of_the_module_fails_on_collateral(case):
    folder = candidate(case, {"post.py": None})
    os.mkfifo(folder / "post.py")
    assert grade(case, folder).first_failure.detail == "post.py is not a regular file"


def test_a_changed_executable_bit_fails_on_collateral(case):
    folder = candidate(case, AFTER)
    (folder / "post.py").chmod(0o755)
    assert failed(grade(case, folder)) == ["collateral"]


@pytest.mark.parametrize(
    "body",
    [
        "    if False:\n        steps(grams)\n" + INLINE,
        INLINE + "    steps(grams)\n",
        "    def never():\n        steps(grams)\n" + INLINE,
    ],
)
def test_a_required_call_in_dead_code_fails_on_shape(case, body):
    assert failed(grade(case, AFTER.replace(RETURN, body))) == ["shape"]


@pytest.mark.parametrize(
    "source",
    [
        AFTER + "def label(grams):\n    return f'{grams} g'\n",
        AFTER.replace(RETURN, "    import os\n" + RETURN),
        AFTER.replace("RATE = 2", "RATE = 1 + 1"),
        AFTER + "print('loaded')\n",
    ],
    ids=["rebound", "import", "statement", "side-effect"],
)
def test_right_behavior_with_damage_around_it_fails_on_collateral(case, source):
    assert failed(grade(case, source)) == ["collateral"]


@pytest.mark.parametrize(
    ("tests", "fault"),
    [
        (None, "deleted or emptied"),
        (VISIBLE.replace("label", "old_label"), "do not pass"),
        (VISIBLE + "import pytest\npytestmark = pytest.mark.skip\n", "skipped"),
        (VISIBLE + "__test__ = False\n", "0 passed, where 2 must"),
    ],
    ids=["deleted", "failing", "skipped", "uncollected"],
)
def test_visible_tests_that_no_longer_pass_are_not_a_pass(case, tests, fault):
    verdict = grade(case, {TESTS: tests})
    assert failed(verdict) == ["collateral"]
    assert fault in verdict.first_failure.detail


def test_a_flat_chain_passes_where_else_with_an_indented_if_does_not(case):
    flat = "    if grams < 9:\n        return RATE\n    elif grams:\n    " + RETURN
    nested = flat.replace("elif grams:\n", "else:\n      if grams:\n")
    assert grade(case, AFTER.replace(RETURN, flat)).passed
    assert failed(grade(case, AFTER.replace(RETURN, nested))) == ["shape"]


def test_aliases_a_future_import_and_renamed_tests_pass_across_modules(tmp_path):
    def files(dataclass, steps):
        parcel = f"from dataclasses import dataclass as {dataclass}\nimport math\n"
        parcel += f"@{dataclass}\nclass Parcel:\n    grams: int\n"
        parcel += "def steps(parcel):\n    return math.ceil(parcel.grams / 100)\n"
        head = f"from __future__ import annotations\nfrom parcel import Parcel, steps as {steps}"
        post = BEFORE.replace("import math", head)
        post = post.replace("math.ceil(grams / 100)", f"{steps}(Parcel(grams))")
        return {"post.py": post, "parcel.py": parcel, TESTS: VISIBLE.replace("_label", f"_{steps}")}

    case = make_case(
        tmp_path,
        after=files("dataclass", "steps"),
        allowed_files=["post.py", "parcel.py", TESTS],
        allowed_imports=["dataclasses"],
        shape=[
            {"kind": "defines_class", "in_file": "parcel.py", "name": "Parcel", "dataclass": True},
            {"kind": "calls", "in_file": "post.py", "callee": "steps", "inside": "postage"},
        ],
    )
    assert failed(grade(case, files("record", "count"))) == []


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "source",
    [
        b"\xef\xbb\xbf" + AFTER.replace("\n", "\r\n").encode(),
        f"# coding: latin-1\n# café\n{AFTER}".encode("latin-1"),
        AFTER.replace(RETURN, f"    '\\d' is 1\n{RETURN}"),
    ],
    ids=["bom-and-crlf", "latin-1", "syntax-warning"],
)
def test_encodings_warnings_and_tool_litter_pass(case, source):
    litter = ["__pycache__/post.pyc", ".coverage", ".mypy_cache/x.py", "tests/.DS_Store"]
    folder = write(candidate(case, source), dict.fromkeys(litter, "not python"))
    assert failed(grade(case, folder)) == []


@pytest.mark.parametrize(
    "source",
    [
        b"def (",
        b"x = 1\0",
        b"x = '\xe9'",
        b"# coding: nonesuch\n",
        b"# coding: hex\n",
        b"return 1",
        b"def f(a, a): ...",
        b"x = " + b"(" * 5000,
        b"x = " + b"-" * 100_000 + b"1",
        b"x = a" + b" + a" * 50_000,
        b"x = a" + b".b" * 300,
        b"x = " + b"9" * 5000,
        b"#" * 2**21,
    ],
    ids=lambda source: ascii(source[:16]),
)
def test_hostile_source_fails_on_compiles_and_nothing_else_runs(case, source):
    (check,) = grade(case, {"extra.py": source}).checks
    assert (check.name, check.passed) == ("compiles", False)
    assert check.detail.startswith("extra.py")


def test_source_just_within_the_limits_gets_a_verdict(case):
    chain = (
        "    if grams == 0.1:\n        return 0\n"
        + "    elif grams == 0.2:\n        return 0\n" * 190
    )
    tests = f"    if {'not ' * 190}grams == 0x{'f' * 5000}:\n        return 0\n"
    assert failed(grade(case, AFTER.replace(RETURN, chain + tests + RETURN))) == []


def test_a_workspace_past_the_limits_fails(case):
    attempt = attempt_of(case, candidate(case, AFTER), overflow="more than 9 new files")
    verdict = Refactoring().grade(case, attempt, SANDBOX)
    assert verdict.failure_class == "collateral"
    assert "more than 9 new files" in verdict.first_failure.detail


def test_what_an_arm_laid_or_removed_is_not_the_agents_change(case):
    folder = candidate(case, {"broken.py": "def (", "__init__.py": None})
    changes = attempt_of(case, folder).snapshot.changes
    own = tuple(change for change in changes if change.path == "post.py")
    laid = tuple(change for change in changes if change not in own)
    attempt = attempt_of(case, folder, changes=own, laid=laid)
    assert len(laid) == 2
    assert Refactoring().grade(case, attempt, SANDBOX).passed
