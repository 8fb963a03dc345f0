"""The contract between a sandbox and whoever runs a process in it."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar

MAX_OUTPUT_BYTES = 64 * 2**20
MAX_FOLDER_BYTES = 8 * 2**30
MAX_FOLDER_FILES = 500_000


@dataclass(frozen=True, kw_only=True)
class Command:
    """A process to run, and all that it may touch. Paths are the same inside and outside."""

    argv: Sequence[str]
    cwd: Path
    stdout: Path
    """The file to which we stream its output. The process cannot reach the file itself."""
    stderr: Path | None = None
    """None joins it to `stdout`."""
    stdin: bytes = b""
    env: Mapping[str, str] = field(default_factory=dict)
    """Laid over the sandbox's own PATH, LANG, HOME and TMPDIR. Nothing else is inherited."""
    writable: Sequence[Path] = ()
    readable: Sequence[Path] = ()
    """Files, folders and Unix sockets that it may read beside the toolchain, hidden or not."""
    network: bool = False
    ports: Sequence[int] = ()
    """Ports on the host's loopback that it can reach at 127.0.0.1 without `network`."""
    image: str | None = None
    timeout: float = 600
    max_output: int = MAX_OUTPUT_BYTES
    """Bytes per stream. A process that prints more is ended."""
    max_bytes: int = MAX_FOLDER_BYTES
    max_files: int = MAX_FOLDER_FILES
    """What its `writable` folders may hold between them. A process that overfills them is ended."""


@dataclass(frozen=True)
class Finished:
    """How a command ended. By now every process that it started is dead."""

    exit_status: int | None
    """None if we ended it; 127 if the program was not found; 128 + N after signal N."""
    duration_s: float
    timed_out: bool = False
    flooded: bool = False
    overfilled: bool = False
    """Whether it was ended for writing more to its folders than the limit allows."""

    @property
    def ok(self) -> bool:
        """Whether it ended by itself with status 0."""
        return self.exit_status == 0


class Sandbox(ABC):
    """A way to run a process under limits."""

    name: ClassVar[str]
    contains: ClassVar[bool] = True
    """Whether it keeps a process from the rest of the machine."""

    def __init__(self, environ: Mapping[str, str], hidden: Sequence[Path] = ()) -> None:
        self.environ = environ
        """The user's variables, from which the toolchain is found. They are not passed on."""
        self.hidden = hidden
        """Folders that stay unreadable even where they lie within the toolchain."""

    @abstractmethod
    def problem(self, image: str | None = None) -> str | None:
        """Try the sandbox. Return why it does not work here and how to mend that, or None."""

    @abstractmethod
    def run(self, command: Command) -> Finished:
        """Run a command to its end, and leave no process of it behind.

        That holds too when an exception interrupts the wait, or this process is killed.
        A failure of the sandbox itself raises `TrialError`; it is never the command's status.
        """

    def python(self, image: str | None = None) -> str:
        """Return the interpreter that runs Python tests inside."""
        return sys.executable
