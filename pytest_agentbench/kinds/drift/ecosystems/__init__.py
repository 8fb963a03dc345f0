"""The registries from which a target can come, a file each."""

from collections.abc import Mapping

from pytest_agentbench.kinds.drift.ecosystems.npm import Npm
from pytest_agentbench.kinds.drift.ecosystems.protocol import Ecosystem
from pytest_agentbench.kinds.drift.ecosystems.pypi import Pypi

ECOSYSTEMS: Mapping[str, Ecosystem] = {"npm": Npm(), "pypi": Pypi()}
