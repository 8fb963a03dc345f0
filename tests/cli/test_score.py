import json

from tests.project import assert_refused, words

WEAK = "def test_a():\n    with pytest.raises(E, match='x'):\n        f()\n"
STRONG = "def test_a():\n    assert f() == 'a long value here'\n"


def test_score_lists_findings_and_tallies_against_a_baseline(project):
    project.write("new/test_a.py", STRONG)
    project.write("old/test_a.py", WEAK)
    result = project.cli("score", "new", "--baseline", "old")
    assert result.ret == 0
    assert "test_a.py:2: B.1 'a long value here'" in words(result)
    assert "wording 0 1 win" in words(result)
    assert "better: 3 won, 0 lost, 5 tied" in words(result)


def test_json_stays_json_though_a_file_has_a_parse_error(project):
    project.write("new/test_a.py", STRONG + "def (:\n")
    project.write("old/test_a.py", WEAK)
    result = project.cli("score", "new", "--baseline", "old", "--json")
    data = json.loads(result.stdout.str())
    assert "new/test_a.py: a parse error at line 3" in result.stderr.str()
    assert [data[key] for key in ("language", "tests", "lines", "fixed_vectors")] == [
        "python",
        1,
        3,
        1,
    ]
    assert (data["axes"]["A.1"], data["baseline"]["axes"]["A.1"]) == (0, 1)
    assert (data["tally"]["axes"]["A.1"], data["tally"]["better"]) == ("win", True)
    assert data["version"] and data["findings"][0]["line"] == 2


def test_no_tests_and_an_unknown_language_are_bad_input(project):
    project.write("new/test_a.py", "x = 1\n")
    assert_refused(project.cli("score", "new"), "no tests in its 1 python test file", status=2)
    assert_refused(project.cli("score", "new", "--lang", "go"), "no go test files", status=2)
    assert_refused(project.cli("score", "new", "--lang", "pyton"), "mean 'python'", status=2)
