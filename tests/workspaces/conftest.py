import os
import subprocess

import pytest


@pytest.fixture
def write():
    """Return a function that makes a folder of files from texts or bytes."""

    def write(folder, files):
        folder.mkdir(parents=True, exist_ok=True)
        for name, text in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return folder

    return write


@pytest.fixture
def shell():
    """Return a function that runs a script in a folder, as an agent would, and gives its output."""

    def shell(folder, script):
        env = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
        done = subprocess.run(["bash", "-ec", script], cwd=folder, env=env, capture_output=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.decode()

    return shell


@pytest.fixture
def start(tmp_path, write):
    return write(tmp_path / "before", {"cart.py": "total = 1\n", "docs/notes.md": "notes\n"})


@pytest.fixture
def blobs(tmp_path):
    return tmp_path / "blobs"


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("AGENTBENCH_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"
