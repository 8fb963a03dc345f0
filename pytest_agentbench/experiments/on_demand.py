"""Kinds that are imported when a file names them, so that a run pays only for its own."""

from collections.abc import Iterator, Mapping
from pkgutil import resolve_name
from typing import Any

from pytest_agentbench.kinds.protocol import Kind


class OnDemand:
    """What a hook may return in place of a list: each kind's name, and its `module:Class`."""

    def __init__(self, homes: Mapping[str, str]) -> None:
        self.homes = homes

    def __iter__(self) -> Iterator[Kind[Any]]:
        return map(self.load, self.homes)

    def load(self, name: str) -> Kind[Any]:
        """Import one kind."""
        kind: Kind[Any] = resolve_name(self.homes[name])()
        return kind
