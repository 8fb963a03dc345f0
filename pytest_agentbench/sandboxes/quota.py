"""Watching how much a command's folders hold while it runs."""

import os
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

MAX_TEMP_BYTES = 2 * 2**30
"""What each private folder in memory can hold, such as /tmp."""
PAUSE_S = 0.25
REST_PER_WORK = 20
"""A large tree is counted less often, so that watching takes a twentieth of a core at most."""


@contextmanager
def watch(folders: Sequence[Path], max_bytes: int, max_files: int) -> Iterator[threading.Event]:
    """Yield an event that is set once the folders are seen to hold more than the limits."""
    overfilled, done = threading.Event(), threading.Event()
    real = {folder.resolve() for folder in folders}
    roots = [folder for folder in real if real.isdisjoint(folder.parents)]

    def count() -> None:
        pause = PAUSE_S
        while not done.wait(pause):
            began, total = time.thread_time(), 0
            for files, size in enumerate(_sizes(roots), 1):
                total += size
                if done.is_set():
                    return
                if total > max_bytes or files > max_files:
                    overfilled.set()
                    return
            pause = max(PAUSE_S, REST_PER_WORK * (time.thread_time() - began))

    threading.Thread(target=count, name="agentbench-quota", daemon=True).start()
    try:
        yield overfilled
    finally:
        done.set()


def _sizes(roots: Sequence[Path]) -> Iterator[int]:
    """Yield the size of each entry. A sparse file counts in full, as it would in a snapshot."""
    pending = [str(root) for root in roots]
    while pending:
        # The command changes the tree as we walk it.
        with suppress(OSError), os.scandir(pending.pop()) as entries:
            for entry in entries:
                with suppress(OSError):
                    if entry.is_dir(follow_symlinks=False):
                        pending.append(entry.path)
                        yield 0
                    else:
                        yield entry.stat(follow_symlinks=False).st_size
