"""Scenarios in a temporary project, loaded and tried in this process."""

import json
import os
import shutil

import pytest

from pytest_agentbench.experiments import hookspecs
from pytest_agentbench.experiments.catalog import Catalog
from pytest_agentbench.experiments.layout import Layout
from pytest_agentbench.experiments.registry import Registry
from pytest_agentbench.kinds.retention import scaffold
from pytest_agentbench.sandboxes.none import NoSandbox
from pytest_agentbench.trials.proving import CaseProver
from pytest_agentbench.values.case import Solution
from tests.project import CHECKOUT

SHIPPED = CHECKOUT / "cases/retention"


def assertion(matcher, file="**", session=1, id=None):
    return {"id": id or f"s{session}", "file": file, "sessionNumber": session, "matcher": matcher}


def has(*substrings):
    return {"kind": "containsAll", "substrings": substrings}


def told(session, content, *patterns, **fields):
    said = {"sessionNumber": session, "content": content, "recoveryPatterns": patterns}
    return {"type": "correction", **said, **fields}


def as_json(**fields):
    least = {"name": "Sample", "initialPrompt": "Begin.", "sessionCount": 1}
    checks = {"structuralAssertions": [assertion({"kind": "fileExists"})]}
    return json.dumps(least | checks | fields)


def writes(files):
    return Solution(files={path: text and text.encode() for path, text in files.items()})


def write(folder, files):
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder


class Loaded:
    def __init__(self, folder):
        plugins = pytest.PytestPluginManager()
        plugins.add_hookspecs(hookspecs)
        catalog = Catalog(Layout(folder.parent, [folder.parent]), Registry(plugins))
        self.experiment, self.case = catalog.load(next(folder.glob("case.*")))
        self.kind = self.experiment.kind
        self.prover = CaseProver(self.experiment, self.case, NoSandbox(os.environ))

    def verdict(self, *sessions):
        """Grade a trial whose sessions write these files in turn."""
        return self.prover.verdict(*map(writes, sessions))

    def problem(self, self_check):
        return self.kind.self_checks(self.case)[self_check](self.prover)


def scenario(tmp_path, files=None, **fields):
    """Load a scenario in the JSON spelling."""
    return Loaded(
        write(tmp_path / "cases/sample", {"case.json": as_json(**fields), **(files or {})})
    )


def badges(tmp_path, files=None, old="", new=""):
    """Load the scaffold, with other files or with a change to its case file."""
    assert old in scaffold.FILES["case.toml"]
    edited = {"case.toml": scaffold.FILES["case.toml"].replace(old, new, 1)}
    return Loaded(write(tmp_path / "cases/badges", scaffold.FILES | edited | (files or {})))


def shipped(tmp_path, name, old="", new=""):
    """Load one of our scenarios, with a change to its case file."""
    folder = shutil.copytree(SHIPPED / name, tmp_path / "retention" / name)
    shutil.copy(SHIPPED / "experiment.toml", folder.parent)
    text = (folder / "case.toml").read_text()
    assert old in text
    return Loaded(write(folder, {"case.toml": text.replace(old, new)}))
