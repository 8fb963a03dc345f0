import json

from pytest_agentbench.agents.scripted.script import Reply
from tests.project import words


def test_doctor_lists_every_problem_with_its_remedy(project):
    project.notes(cases=2, settings="[arms.agent-bare]")
    project.write("cases/notes/c1/case.toml", "wantd = 1")
    result = project.cli("doctor")
    assert result.ret == 1
    for phrase in ("Did you mean 'wanted'?", "Set ANTHROPIC_API_KEY", "bubblewrap works"):
        assert phrase in words(result)


def test_doctor_names_the_clients_version_and_calls_no_model(project, model):
    project.notes(cases=1)
    server = model(Reply("Hello."))
    result = project.cli("doctor", "--json")
    findings = {each["subject"]: each for each in json.loads(result.stdout.str())["findings"]}
    assert result.ret == 0 and not server.requests
    assert findings["notes, arm agent-bare"]["detail"].startswith("claude 2.")
