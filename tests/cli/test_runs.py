import json


def test_reports_are_rebuilt_from_the_records_alone(project):
    project.notes(cases=2)
    project.run("--arms=reference,null")
    made = {
        name: (project.root / "out" / name).read_text()
        for name in ("summary.json", "report.md", "report.html")
    }
    for name in made:
        (project.root / "out" / name).unlink()
    assert json.loads(project.cli("report", "out", "--json").stdout.str()) == json.loads(
        made["summary.json"]
    )
    assert project.cli("report", "out", "--format=markdown", "--out=copy.md", "--rebuild").ret == 0
    assert (project.root / "copy.md").read_text() == made["report.md"]
    assert {name: (project.root / "out" / name).read_text() for name in made} == made
