import os

import pytest

from pytest_agentbench.sandboxes.bubblewrap import Bubblewrap


@pytest.fixture(scope="session")
def services_cache(tmp_path_factory):
    return tmp_path_factory.mktemp("services")


@pytest.fixture(autouse=True)
def cache(services_cache, monkeypatch):
    monkeypatch.setenv("AGENTBENCH_CACHE_DIR", str(services_cache))
    return services_cache


@pytest.fixture
def sandbox():
    return Bubblewrap(os.environ)
