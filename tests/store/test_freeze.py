import hashlib
import json
import subprocess

import pytest

from pytest_agentbench.store.freeze import drift
from tests.project import assert_refused, words


@pytest.fixture
def frozen(project):
    project.notes(cases=2)
    project.write("cases/notes/c0/before/back\\slash and\nnewline é.txt", "odd")
    (project.root / "cases/notes/c0/before/link").symlink_to("nowhere")
    assert project.cli("freeze").ret == 0
    return project


def test_sha256sum_reads_the_freeze(frozen):
    done = subprocess.run(
        ["sha256sum", "--strict", "-c", "cases.sha256"], capture_output=True, check=True
    )
    assert done.stdout.count(b": OK") == 5


def test_a_run_and_a_grade_on_drifted_cases_are_refused_with_each_file_named(frozen):
    frozen.write("cases/notes/c0/before/readme.txt", "Edited.")
    frozen.write("cases/notes/c0/before/new.txt")
    (frozen.root / "cases/notes/c1/before/readme.txt").unlink()
    named = [
        "c0/before/readme.txt (changed)",
        "c0/before/new.txt (added)",
        "c1/before/readme.txt (removed)",
    ]
    assert_refused(frozen.run("--arms=reference"), *named, "--bench-allow-drift")
    assert_refused(
        frozen.cli("grade", "cases/notes/c0", "cases/notes/c0/before"), *named[:2], status=2
    )
    assert frozen.cli("freeze", "--check").ret == 1

    frozen.run("--arms=reference", "--bench-allow-drift").assert_outcomes(passed=2)
    assert len(frozen.json("out/run.json")["drift"]) == 3


def test_litter_arms_and_an_experiment_that_was_never_frozen_are_no_drift(frozen):
    frozen.write("cases/notes/c0/before/__pycache__/x.pyc")
    frozen.arm("reference")
    frozen.notes(cases=1, folder="cases/new")
    frozen.run("--arms=reference").assert_outcomes(passed=3)


def test_freezing_one_folder_keeps_the_lines_of_the_others(frozen):
    frozen.notes(cases=1, folder="cases/new")
    frozen.write("cases/notes/c0/before/readme.txt", "Edited.")
    frozen.cli("freeze", "cases/new")
    drift = json.loads(frozen.cli("freeze", "--check", "--json").stdout.str())["drift"]
    assert drift == ["cases/notes/c0/before/readme.txt (changed)"]


def test_converted_line_ends_are_explained(frozen):
    for path in ("cases.sha256", "cases/notes/c1/before/readme.txt"):
        file = frozen.root / path
        file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))
    assert words(frozen.cli("freeze", "--check")).startswith(
        "cases/notes/c1/before/readme.txt (only its line ends changed"
    )


def test_the_one_line_form_is_verified(project):
    project.notes(cases=1)
    digest = hashlib.sha256()
    for path in ("notes/c0/before/readme.txt", "notes/c0/case.toml", "notes/experiment.toml"):
        digest.update(path.encode() + b"\0" + (project.root / "cases" / path).read_bytes() + b"\0")
    project.write("cases.sha256", f"{digest.hexdigest()}  cases/\n")
    project.write("cases/.claude/settings.json", "{}")
    project.run("--arms=reference").assert_outcomes(passed=1)
    project.write("cases/notes/c0/before/readme.txt", "Edited.")
    assert_refused(project.pytest("--arms=reference"), "cases/ (changed")


def test_converted_line_ends_are_explained_in_the_one_line_form(tmp_path):
    (tmp_path / "cases").mkdir()
    (tmp_path / "cases/a").write_bytes(b"one\r\n")
    digest = hashlib.sha256(b"a\0one\n\0").hexdigest()
    (tmp_path / "cases.sha256").write_text(f"{digest}  cases/ \n")
    (line,) = drift(tmp_path / "cases.sha256", tmp_path / "cases", [])
    assert line.startswith("cases/ (only its line ends changed")


def test_a_damaged_freeze_names_its_line(frozen):
    frozen.write("cases.sha256", "# a comment\n<<<<<<< HEAD\n")
    assert_refused(frozen.pytest("--arms=reference"), "cases.sha256: line 2")


def test_the_freeze_is_found_from_a_subfolder_of_a_project_with_no_settings(project, monkeypatch):
    project.task()
    project.cli("freeze")
    (project.root / "pytest.ini").unlink()
    project.write("cases/cart/rounding/before/new.py")
    monkeypatch.chdir(project.root / "cases")
    assert_refused(project.pytest("--arms=null", "cart"), "before/new.py (added)")
