"""The clients that we ship, and completing what a user wrote with one of them."""

import re
import tomllib
from collections.abc import Mapping
from difflib import get_close_matches
from functools import cache
from importlib.resources import files
from itertools import permutations
from typing import Any

from pytest_agentbench.errors import BadInput, nearest
from pytest_agentbench.values.acp import AcpClient

PLACEHOLDERS = ("url", "key", "model", "effort", "home")
_NEEDED_IN = {"shell": ("tool", "exit_status"), "skills": ("folder", "tool"), "effort": ("values",)}


@cache
def presets() -> dict[str, AcpClient]:
    """Return the content of `presets.toml`."""
    tables = tomllib.loads(files(__package__).joinpath("presets.toml").read_text(encoding="utf-8"))
    return {name: AcpClient(**table, preset=name) for name, table in tables.items()}


def completed(written: AcpClient | None, where: str) -> AcpClient:
    """Return a client with all that its preset gives it. Raise `BadInput` if it could not run."""
    if written is None:
        raise BadInput(
            f"{where}: the acp agent needs this. Name one of {', '.join(presets())}, "
            "or describe a client in a table."
        )
    client = written
    if written.preset is not None:
        if written.preset not in presets():
            known = nearest(written.preset, presets())
            raise BadInput(f"{where}: unknown preset {written.preset!r}. {known}")
        base = presets()[written.preset].model_dump()
        client = AcpClient(**merged(base, written.model_dump(exclude_unset=True)))
    # Only now, since what is written may be a change to a preset or to another arm's client.
    needed: dict[str, object] = {"command": client.command and client.command[0]}
    needed |= {"api": client.api, "shell": client.shell}
    for name, keys in _NEEDED_IN.items():
        if table := getattr(client, name):
            needed |= {f"{name}.{key}": getattr(table, key) for key in keys}
    for key, given in needed.items():
        if not given:
            raise BadInput(f"{where}.{key}: a client needs this, or a `preset` that has it.")
    for path, other in permutations(client.files, 2):
        if other.startswith(f"{path}/"):
            raise BadInput(f"{where}.files: {path} cannot be a file and the folder of {other}.")
    _refuse_mistyped_placeholders(client, where)
    started = client.model_dump_json(include={"command", "env", "files"})
    for name, meaning in (("url", "the relay's address"), ("key", "the relay's token")):
        if f"{{{name}}}" not in started:
            raise BadInput(
                f"{where}: nothing gives the client {meaning}. "
                f"Put {{{name}}} in its `env`, `files` or `command`."
            )
    return client


def _refuse_mistyped_placeholders(client: AcpClient, where: str) -> None:
    """Other words in braces pass, since the client may have placeholders of its own."""
    for key in ("command", "env", "files", "effort"):
        for name in re.findall(r"(?<![${])\{(\w+)\}", client.model_dump_json(include={key})):
            meant = get_close_matches(name.lower(), PLACEHOLDERS, n=1, cutoff=0.75)
            if meant and name not in PLACEHOLDERS:
                raise BadInput(
                    f"{where}.{key}: nothing fills in {{{name}}}. Did you mean {{{meant[0]}}}?"
                )


def merged(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """Return a table with changes. Tables within it merge, at any depth."""
    both = {
        key: merged(base[key], change)
        for key, change in changes.items()
        if isinstance(change, Mapping) and isinstance(base.get(key), Mapping)
    }
    return {**base, **changes, **both}
