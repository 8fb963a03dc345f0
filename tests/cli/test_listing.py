import json
import tomllib

import jsonschema
import pytest

from tests.project import CHECKOUT


def test_list_shows_experiments_cases_and_arms(project):
    project.notes(
        cases=2, settings='explicit = true\nbaseline = "agent-bare"', fields='tags = ["hard"]'
    )
    project.arm("agent-bare")
    project.cli("list").stdout.fnmatch_lines(
        [
            "notes (note, 2 cases × 1 trial, explicit) in cases/notes",
            "  arm   agent-bare (baseline): claude-code on claude-*",
            "  case  c1 [[]hard]",
        ]
    )
    (notes,) = json.loads(project.cli("list", "--json").stdout.str())["experiments"]
    assert [arm["name"] for arm in notes["arms"]] == ["agent-bare", "reference", "null"]


@pytest.mark.parametrize("name", ["experiment", "case"])
def test_the_published_schema_is_current_takes_what_we_ship_and_refuses_a_typo(project, name):
    published = json.loads((CHECKOUT / f"docs/schemas/{name}.schema.json").read_text())
    assert json.loads(project.cli("schema", name).stdout.str()) == published, "run `make schemas`"
    validator = jsonschema.Draft202012Validator(published)
    files = [
        file
        for suffix in ("toml", "json")
        for file in (CHECKOUT / "cases").rglob(f"{name}.{suffix}")
    ]
    assert files
    for file in files:
        data = (json if file.suffix == ".json" else tomllib).loads(file.read_text())
        data = json.loads(json.dumps(data, default=str))  # To a schema, a TOML date is a string.
        validator.validate(data)
        assert not validator.is_valid({**data, "mistyped": 1})
