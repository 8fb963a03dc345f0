"""A small real target in a user's project, and agents that write a given file in each session."""

import json
import shlex

from pytest_agentbench.kinds.drift.scaffold import FILES

EXPERIMENT = "cases/drift"
LOOKUP, EXTENSION = (FILES[f"probes/{name}.mjs"] for name in ("lookup", "extension"))


def mime(project, name="mime", before="", after=""):
    """Write the scaffold's case, with more keys before its tables and more tables after them."""
    for path, text in FILES.items():
        project.write(f"{EXPERIMENT}/{name}/{path}", text)
    file = project.write(f"{EXPERIMENT}/{name}/case.toml", f"{before}\n{FILES['case.toml']}{after}")
    if not (project.root / EXPERIMENT / "experiment.toml").exists():
        project.write(f"{EXPERIMENT}/experiment.toml", 'kind = "drift"\n')
    return file


def writes(name, text):
    return f"printf %s {shlex.quote(text)} > {name}"


def plans(*goals):
    return writes("plan.json", json.dumps({"goals": goals}))


def program(text):
    return writes("program.mjs", text)


def body(code):
    return program(f"import mime from 'mime'; export default async function (ctx) {{ {code} }}")


def explains(**fields):
    told = {"category": "INCORRECT", "cause": "It is gone.", "fix": "Say so."} | fields
    return writes("explanation.json", json.dumps(told))


def arm(project, name, *sessions, extra="", logged=False):
    """Add an arm that runs one script in each session."""
    branches = "".join(f"{number}) {each};; " for number, each in enumerate(sessions, 1))
    project.shell_arm(name, f"case $SESSION in {branches}esac", extra, EXPERIMENT, logged)
