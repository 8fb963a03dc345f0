"""Projects as they lie on people's machines: converted by git, and under any name or locale."""

import subprocess

import pytest

from tests.project import assert_refused, words

ONLY_LINE_ENDS = "only its line ends changed; mark it `-text`"


def check_out_again(project, autocrlf):
    subprocess.run("git ls-files -z | xargs -0 rm", shell=True, cwd=project.root, check=True)
    project.git("-c", f"core.autocrlf={autocrlf}", "checkout", ".")


def commit(project):
    project.git("init")
    project.git("add", "cases")
    project.git("commit", "-m", "Add the cases")


def test_a_converted_checkout_is_explained_to_a_resume_and_a_seal(project):
    project.notes(cases=2, settings='[arms.reference]\nprompts = ["rules.md"]')
    project.write("cases/notes/rules.md", "Be brief.\n")
    project.write("cases/notes/c0/before/image", "\0\n")
    for number in range(101):
        project.write(f"cases/notes/c1/before/{number}", "One of many.\n")
    commit(project)
    project.run("--arms=reference").assert_outcomes(passed=2)
    check_out_again(project, "true")

    resumed = project.pytest("--bench-resume=out", "--runs=2")
    files = [f"c0: before/readme.txt: {ONLY_LINE_ENDS}", f"c1: before/: {ONLY_LINE_ENDS}"]
    assert_refused(resumed, *files)
    assert ": changed" not in words(resumed)

    assert project.cli("seal").ret == 0
    check_out_again(project, "false")
    project.write("cases/notes/c0/before/image", "\0\r\n")
    assert_refused(project.pytest("--arms=reference"), *files, "before/image: changed")
    assert_refused(project.cli("seal"), *files, status=2)


@pytest.mark.long
def test_the_cases_of_a_converted_checkout_pass_their_self_checks(project):
    project.shipped("rename/library_loans")
    for name in ("task", "refactoring", "isolation"):
        assert project.cli("new", f"cases/{name}-kind/new", f"--kind={name}").ret == 0
    commit(project)
    check_out_again(project, "true")
    assert b"\r\n" in (project.root / "cases/isolation-kind/new/solution.sh").read_bytes()
    assert project.pytest("--bench-selfcheck").ret == 0


@pytest.fixture
def in_ascii(project, monkeypatch):
    """The C locale with no help from Python, and spaces and accents in every folder's name."""
    for name in ("HOME", "TMPDIR", "PWD"):
        (folder := project.outside / f"{name} à moi").mkdir()
        monkeypatch.setenv(name, str(folder))
    monkeypatch.chdir(folder)
    project.root = folder
    for name, value in {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}.items():
        monkeypatch.setenv(name, value)
    return project


def test_a_run_takes_accents_where_python_takes_names_for_ascii(in_ascii):
    in_ascii.write("pytest.ini", "[pytest]\n")
    in_ascii.notes(cases=1, folder="cases/café")
    in_ascii.run("--arms=reference", out="ré sultat").assert_outcomes(passed=1)
    assert [line["experiment"] for line in in_ascii.lines("ré sultat")] == ["café"]


@pytest.mark.long
def test_accents_work_from_init_to_the_report_where_python_takes_names_for_ascii(in_ascii):
    project = in_ascii
    assert project.cli("init").ret == 0
    (project.root / "cases/example/rounding").rename(project.root / "cases/example/arrondi é")
    project.shell_arm("mine", "echo é > été.txt", experiment="cases/example")
    assert project.cli("seal").ret == 0
    project.pytest("-k", "reference").assert_outcomes(passed=1)
    project.run("--arms=reference,mine", out="ré sultat").assert_outcomes(passed=1, failed=1)
    assert {case for case, _, _ in project.records("ré sultat")} == {"arrondi é"}
    assert "arrondi é" in project.cli("report", "ré sultat", "--format=markdown").stdout.str()


def test_the_users_own_tests_keep_their_locale(in_ascii):
    in_ascii.write("pytest.ini", "[pytest]\nagentbench_cases = cases\n")
    in_ascii.notes(cases=1)
    in_ascii.write("test_own.py", "import sys\ndef test_own():\n    assert not sys.flags.utf8_mode")
    in_ascii.pytest("test_own.py").assert_outcomes(passed=1)
