"""Reading and writing build.json, which users keep in their repositories."""

import json
from dataclasses import asdict

from targets import Target, under

KEYS = ("command", "inputs", "needs")


class BuildFileError(Exception):
    pass


def read_target(name, table):
    unknown = sorted(set(table) - set(KEYS))
    if unknown:
        raise BuildFileError(f"{name}: unknown key {unknown[0]}")
    if "command" not in table:
        raise BuildFileError(f"{name}: no command")
    values = {key: value if key == "command" else tuple(value) for key, value in table.items()}
    if "inputs" in values:
        values["sources"] = values.pop("inputs")
    return Target(name, **values)


def loads(text, folder=None):
    targets = [read_target(name, table) for name, table in json.loads(text).items()]
    if folder:
        targets = [under(folder, target) for target in targets]
    return {target.name: target for target in targets}


def dumps(targets):
    """The text of a build file. Empty lists are left out."""
    tables = {}
    for target in targets.values():
        table = {key: value for key, value in asdict(target).items() if value != ()}
        tables[table.pop("name")] = table
    return json.dumps(tables)
