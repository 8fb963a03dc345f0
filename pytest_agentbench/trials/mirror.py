"""A trial's folder on a worker that shares no disk with the controller."""

import threading
from pathlib import Path

from pytest_agentbench.store.atomic import write_atomically
from pytest_agentbench.store.journal import files_of
from pytest_agentbench.trials.link import Link
from pytest_agentbench.values.record import TrialKey


class Mirror:
    """Starts as a copy of what the controller has, and sends each change back as it is made."""

    def __init__(self, folder: Path, key: TrialKey, link: Link) -> None:
        self._folder, self._key, self._link = folder, key, link
        self._sending = threading.Lock()
        for name in link.stored_files(key):
            write_atomically(folder / name, link.fetch(key, name))
        self._sent = {name: self._state(name) for name in files_of(folder)}

    def send_changes(self) -> None:
        """Send what is new, the attempt last, so that it never names a file that is missing."""
        with self._sending:
            for name in files_of(self._folder):
                if (state := self._state(name)) != self._sent.get(name):
                    self._link.keep(self._key, name, (self._folder / name).read_bytes())
                    self._sent[name] = state

    def _state(self, name: str) -> tuple[int, int, int]:
        stat = (self._folder / name).stat()
        return stat.st_ino, stat.st_size, stat.st_mtime_ns
