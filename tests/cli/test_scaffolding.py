import json

import pytest

from pytest_agentbench.cli.ini import add_cases_root
from tests.project import assert_refused, words


def test_init_gives_an_example_that_self_checks_and_runs_and_is_safe_to_repeat(project):
    (project.root / "pytest.ini").unlink()
    assert project.cli("init").ret == 0
    project.pytest().assert_outcomes(passed=3)
    assert project.pytest("--arms=reference,null", "--bench-fail-under=1").ret == 0

    rules = project.write("cases/example/house-rules.md", "My own rules.")
    again = json.loads(project.cli("init", "--json").stdout.str())
    assert again == {"wrote": [], "setting": None}
    assert rules.read_text() == "My own rules."


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "pyproject.toml",
            '[project]\r\nname = "mine"  # a comment\r\n\r\n[tool.ruff]\r\nfix = true\r\n',
        ),
        (
            "pyproject.toml",
            '[tool.pytest.ini_options]\ntestpaths = ["tests"]\n\n[project]\nname = "x"',
        ),
        ("pyproject.toml", '[tool.pytest]\ntestpaths = ["tests"]\n'),
        ("setup.cfg", "[metadata]\nname = mine\n[tool:pytest]\ntestpaths =\n    tests\n"),
        ("tox.ini", "[tox]\nenvlist = py\n[pytest]"),
    ],
)
def test_init_adds_its_setting_where_pytest_reads_it_and_keeps_every_line(project, name, text):
    (project.root / "pytest.ini").unlink()
    project.write("tests/test_mine.py", "def test_mine(): pass")
    (project.root / name).write_bytes(text.encode())
    project.cli("init", "--folder=my cases")
    edited = iter((project.root / name).read_bytes().decode().split("\n"))
    assert all(line in edited for line in text.split("\n") if line)
    assert "4 tests collected" in words(project.pytest("--collect-only", "-q"))


@pytest.mark.parametrize("kind", ["task", "refactoring"])
def test_a_new_case_passes_its_self_check(project, kind):
    project.write("cases/mine/experiment.toml", f'kind = "{kind}"')
    assert project.cli("new", "cases/mine/rename/hours").ret == 0
    result = project.pytest("--bench-selfcheck")
    assert result.ret == 0 and result.parseoutcomes()["passed"] >= 3
    assert_refused(project.cli("new", "cases/mine/rename/hours"), "exists already", status=2)
    assert_refused(project.cli("new", "cases/mine/rename/hours/x"), "inside the case", status=2)


@pytest.mark.parametrize("end", [b"\r\n", b"\r"])
def test_the_setting_is_added_with_the_files_own_line_ends(tmp_path, end):
    file = tmp_path / "pyproject.toml"
    file.write_bytes(b'# Ours\n[project]\nname = "shop"\n'.replace(b"\n", end))
    assert add_cases_root(tmp_path, "cases") == file
    assert b'agentbench_cases = ["cases"]' in file.read_bytes().split(end)
    assert b"\n" not in file.read_bytes().replace(end, b"")
