"""Containment by docker or podman, with the toolchain of an image."""

import os
import socket
import tempfile
import threading
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from pytest_agentbench.sandboxes import engine as engines
from pytest_agentbench.sandboxes import entry, ports, process, quota
from pytest_agentbench.sandboxes.engine import Engine, Unusable
from pytest_agentbench.sandboxes.mounts import View
from pytest_agentbench.sandboxes.protocol import Command, Finished, Sandbox
from pytest_agentbench.sandboxes.toolchain import real
from pytest_agentbench.sandboxes.warden import remove_folder
from pytest_agentbench.values.errors import TrialError

IMAGE_VARIABLE = "AGENTBENCH_IMAGE"
NO_IMAGE = f"A container needs an image. Give the case an `image`, or set {IMAGE_VARIABLE}."
OPTIONS = (
    *("--rm", "--pull=never", "--stop-timeout=0", "--entrypoint=/bin/sh", "--workdir=/"),
    *("--cap-drop=ALL", "--security-opt=no-new-privileges", "--no-healthcheck"),
    # Otherwise SELinux would need the user's folders relabelled.
    "--security-opt=label=disable",
    # Otherwise the engine keeps its own copy of the output, with no limit.
    "--log-driver=none",
)


class Container(Sandbox):
    """Runs each command in a new container of the case's image."""

    name = "container"

    def __init__(self, environ: Mapping[str, str], hidden: Sequence[Path] = ()) -> None:
        super().__init__(environ, hidden)
        self._engines: dict[str, Engine] = {}
        self._lock = threading.Lock()

    def problem(self, image: str | None = None) -> str | None:
        try:
            self._engine(self._image(image))
        except Unusable as error:
            return str(error)
        return None

    def run(self, command: Command) -> Finished:
        try:
            image = self._image(command.image)
            engine = self._engine(image)
        except Unusable as error:
            raise process.fault(str(error)) from None
        return self._run(engine, image, command)

    def python(self, image: str | None = None) -> str:
        return "python3"

    def _image(self, image: str | None) -> str:
        if chosen := image or self.environ.get(IMAGE_VARIABLE):
            return chosen
        raise Unusable(NO_IMAGE)

    def _engine(self, image: str) -> Engine:
        with self._lock:
            if image not in self._engines:
                self._engines[image] = self._find_engine(image)
            return self._engines[image]

    def _find_engine(self, image: str) -> Engine:
        named = self.environ.get(engines.VARIABLE)
        reasons = []
        for name in [named] if named else engines.NAMES:
            try:
                return self._first_that_works(Engine.find(name, image, self.environ), image)
            except Unusable as error:
                reasons.append(f"{name}: {error}.")
        raise Unusable(
            f"No container engine can run {image}. {' '.join(reasons)} "
            f"It takes docker or podman ({engines.VARIABLE} picks one), and /bin/sh in the image."
        )

    def _first_that_works(self, engine: Engine, image: str) -> Engine:
        proven = [known for known in self._engines.values() if known.program == engine.program]
        complaints = []
        for variant in (*proven[:1], *engine.variants()):
            with tempfile.TemporaryDirectory(prefix="agentbench-") as name:
                folder = Path(name)
                probe = Command(
                    argv=["/bin/sh", "-c", ": > made"],
                    cwd=folder,
                    writable=[folder],
                    stdout=folder / "log",
                )
                try:
                    self._run(variant, image, probe)
                except TrialError as error:
                    complaints.append(process.last_words(probe) or error.detail)
                    continue
                made = folder / "made"
                if made.exists() and made.stat().st_uid == os.getuid():
                    return variant
                complaints.append("files written in a container do not reach us as our own")
        raise Unusable("; ".join(dict.fromkeys((complaints[0], complaints[-1]))))

    def _run(self, engine: Engine, image: str, command: Command) -> Finished:
        with process.own_faults(), ExitStack() as stack:
            process.check_paths(command)
            scratch = Path(tempfile.mkdtemp(prefix="agentbench-"))
            stack.callback(remove_folder, str(scratch))
            control = scratch / "control"
            control.mkdir()
            (control / "script").write_bytes(entry.script(command))
            (control / "stdin").write_bytes(command.stdin)
            # Held open, because the warden removes the folder before we read it.
            journal = stack.enter_context((scratch / "journal").open("w+b"))
            if command.ports and not command.network:
                handover = stack.enter_context(socket.socket(socket.AF_UNIX))
                _listen(handover, control / "ports")
                stack.enter_context(ports.forward(handover, command.ports))
            name = f"agentbench-{uuid.uuid4().hex}"
            options = [
                *(*OPTIONS, *engine.options, f"--name={name}"),
                f"--network={'host' if command.network else 'none'}",
                *(_in_memory(folder) for folder in (Path("/tmp"), entry.HOME)),
                _mount(control, entry.CONTROL, writable=False),
                _mount(scratch / "journal", entry.JOURNAL, writable=True),
                *self._mounts(command, scratch / "covers"),
            ]
            launch = process.Launch(
                argv=engine.command("run", *options, "--", image, f"{entry.CONTROL}/script"),
                env=engine.environ,
                scratch=scratch,
                remover=engine.command("rm", "--force", "--volumes", name),
                entered=lambda: entry.has_started(journal),
            )
            finished = process.run(replace(command, stdin=b""), launch)
            if finished.exit_status is None and entry.has_started(journal):
                return finished
            status = entry.exit_status(journal)
            if status is None or not finished.ok:
                ending = f"{engine.program} ended with status {finished.exit_status}."
                raise process.fault(f"{ending} {process.last_words(command)}".strip())
            return replace(finished, exit_status=status)

    def _mounts(self, command: Command, covers: Path) -> Iterator[str]:
        view = View.of((), self.hidden).granting(command)
        # An engine cannot make links, so what a link leads to is mounted in its place as well.
        aliases = {
            path: real(path)
            for path in (*command.readable, *command.writable)
            if view.access(real(path.parent)) == "hide"
        }
        mounts = view.mounts()
        for path, access in mounts:
            # Hidden folders are covered from a bare copy of the tree, which has a place for each
            # mount within them, since the engine cannot make one in a read-only cover.
            cover = covers / path.relative_to("/")
            if any(how == "hide" and path.is_relative_to(above) for above, how in mounts):
                cover.parent.mkdir(parents=True, exist_ok=True)
                cover.mkdir() if path.is_dir() else cover.touch()
            source = cover if access == "hide" else path
            places = {path} | {
                Path(os.path.normpath(alias / path.relative_to(target)))
                for alias, target in aliases.items()
                if path.is_relative_to(target)
            }
            for place in sorted(places):
                yield _mount(source, place, writable=access == "write")


def _mount(source: Path, target: Path, *, writable: bool) -> str:
    fields = ["type=bind", f"source={source}", f"target={target}", *(() if writable else ["ro"])]
    # Engines read this option as a line of CSV.
    return "--mount=" + ",".join('"' + field.replace('"', '""') + '"' for field in fields)


def _in_memory(folder: Path) -> str:
    return f"--tmpfs={folder}:rw,exec,mode=1777,size={quota.MAX_TEMP_BYTES}"


def _listen(listener: socket.socket, path: Path) -> None:
    """Listen at a path, even one that is longer than the address of a socket can be."""
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        short = Path(f"/proc/self/fd/{folder}")
        listener.bind(str(short / path.name if short.exists() else path))
    finally:
        os.close(folder)
    listener.listen()
