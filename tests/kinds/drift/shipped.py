"""The targets that we ship, and short ways to write a program for one."""

import tomllib
from pathlib import Path

from pytest_agentbench.kinds.drift.case import DriftCase

CASES = Path(__file__).parents[3] / "cases" / "drift"


def target(name, **changes):
    file = CASES / name / "case.toml"
    fields = tomllib.loads(file.read_text()) | changes
    return DriftCase(id=name, kind="drift", file=file, **fields)


def module(body, imports=""):
    """Return a JavaScript program, to which `assert` and `fs` are known."""
    known = "import assert from 'node:assert/strict'; import fs from 'node:fs';"
    return f"{known}\n{imports}\nexport default async function (ctx) {{\n{body}\n}}".encode()
