import os

import pytest

from pytest_agentbench.kinds.task import TaskCase
from pytest_agentbench.sandboxes.none import NoSandbox


class Watched(NoSandbox):
    """The real thing, keeping each command that it ran."""

    def __init__(self):
        super().__init__(os.environ)
        self.commands = []

    def run(self, command):
        self.commands.append(command)
        return super().run(command)


@pytest.fixture
def sandbox():
    return Watched()


@pytest.fixture
def write(tmp_path):
    """Return a function that makes a named folder of files."""

    def write(name, files):
        for path, text in files.items():
            (tmp_path / name / path).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name / path).write_text(text)
        return tmp_path / name

    return write


@pytest.fixture
def make_case(write):
    def make_case(files, **fields):
        file = write("case", files) / "case.toml"
        return TaskCase(id="doubling", kind="task", instruction="Mend it.", file=file, **fields)

    return make_case
