import os

import pytest

from pytest_agentbench.sandboxes.bubblewrap import Bubblewrap
from tests.kinds.regeneration.sample import load, sizes


@pytest.fixture(autouse=True)
def cache(tmp_path_factory, monkeypatch):
    """One cache for all these tests, so that each baseline is measured once."""
    folder = tmp_path_factory.getbasetemp() / "regeneration-cache"
    monkeypatch.setenv("AGENTBENCH_CACHE_DIR", str(folder))
    return folder


@pytest.fixture(scope="session")
def sandbox(no_real_models):
    return Bubblewrap(dict(os.environ))


@pytest.fixture
def case(tmp_path):
    return load(sizes(tmp_path / "sizes"))
