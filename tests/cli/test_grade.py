import json

from tests.project import assert_refused, words


def test_grade_exits_by_the_verdict_and_prints_it_as_json(project):
    project.task()
    case = "cases/cart/rounding"
    assert project.cli("grade", case, f"{case}/after").ret == 0
    result = project.cli("grade", case, f"{case}/before", "--json")
    verdict = json.loads(result.stdout.str())
    assert result.ret == 1
    assert list(verdict) == ["passed", "failure_class", "checks", "metrics"]
    assert (verdict["passed"], verdict["failure_class"]) == (False, "behavior")


def test_grade_works_from_another_folder_on_a_case_in_no_project(project):
    project.task(project.outside / "lone")
    result = project.cli("grade", project.outside / "lone", project.outside / "lone/before")
    assert result.ret == 1 and "test_rounds_up" in words(result)


def test_bad_input_exits_2_with_one_message(project):
    project.task()
    assert_refused(project.cli("grade", "cases/cart", "cases"), "not a case", status=2)
    assert_refused(
        project.cli("grade", "cases/cart/rounding", "gone"), "gone: there is no", status=2
    )
    assert_refused(project.cli("report", "cases"), "not a run folder", status=2)
