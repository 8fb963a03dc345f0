"""Folders that are made once per content, and shared by every process of the user's."""

import fcntl
import os
import sys
from collections.abc import Callable
from pathlib import Path

from pytest_agentbench.values.errors import BadInput
from pytest_agentbench.values.value import digest_of
from pytest_agentbench.workspaces.scratch import remove_tree

VARIABLE = "AGENTBENCH_CACHE_DIR"


def cache_folder() -> Path:
    """Return where the cache is. It may not exist yet."""
    if chosen := os.environ.get(VARIABLE):
        return Path(os.path.realpath(Path(chosen).expanduser()))
    users = os.environ.get("XDG_CACHE_HOME", "")
    usual = Path.home() / ("Library/Caches" if sys.platform == "darwin" else ".cache")
    return Path(os.path.realpath((Path(users) if users.startswith("/") else usual) / "agentbench"))


def cached(
    section: str,
    key: object,
    make: Callable[[Path], None],
    *,
    state: Callable[[Path], str] = lambda folder: "",
) -> Path:
    """Return the folder for a JSON key, which `make` fills if no one has yet.

    It is filled where it stays, since a virtualenv cannot be moved. One whose `state` is no
    longer what it was when it was made, or whose maker was killed, is made again.
    """
    folder = cache_folder() / section / digest_of(key)[:24]
    mark = folder.with_suffix(".whole")

    def is_whole() -> bool:
        try:
            return folder.is_dir() and mark.read_text() == f"whole {state(folder)}\n"
        except (FileNotFoundError, UnicodeDecodeError):
            return False

    if is_whole():
        return folder
    try:
        # It holds copies of private repositories.
        cache_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        folder.parent.mkdir(mode=0o700, exist_ok=True)
        lock = folder.with_suffix(".lock").open("a")
    except OSError as error:
        raise BadInput(
            f"{cache_folder()}: the cache cannot be written ({error.strerror}). "
            f"Set {VARIABLE} to a folder of your own."
        ) from None
    with lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not is_whole():
            mark.unlink(missing_ok=True)
            remove_tree(folder)
            folder.mkdir()
            try:
                make(folder)
            except BaseException:
                remove_tree(folder)
                raise
            mark.write_text(f"whole {state(folder)}\n")
    return folder
