import os

import pytest

from pytest_agentbench.sandboxes.bubblewrap import Bubblewrap


@pytest.fixture(scope="module", autouse=True)
def drift_cache(tmp_path_factory, worker_id):
    """One cache for every test here and every worker, so that a package is installed once."""
    root = tmp_path_factory.getbasetemp()
    cache = (root if worker_id == "master" else root.parent) / "drift-cache"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AGENTBENCH_CACHE_DIR", str(cache))
        yield cache


@pytest.fixture(scope="session")
def sandbox(no_real_models):
    return Bubblewrap(dict(os.environ))
