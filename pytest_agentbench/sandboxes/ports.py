"""Forwarding chosen ports from a sandbox's private loopback to the host's.

A listening socket stays in the network in which it was made. So the sandbox makes the listeners
and hands them out to us before the command starts, and nothing inside is left for it to kill.
"""

import selectors
import socket
import threading
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress

CHUNK = 2**16
MAX_CONNECTIONS = 128
"""More wait their turn, so that a command cannot use up our file descriptors."""


@contextmanager
def forward(handover: socket.socket, ports: Collection[int]) -> Iterator[None]:
    """Serve the listeners that arrive through a Unix socket, or its first caller if it listens."""
    stop, stopped = socket.socketpair()
    forwarder = _Forwarder(handover, ports, stopped)
    thread = threading.Thread(target=forwarder.serve, name="agentbench-ports", daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.close()
        thread.join()


class _Forwarder:
    def __init__(
        self, handover: socket.socket, ports: Collection[int], stopped: socket.socket
    ) -> None:
        self.handover, self.ports, self.stopped = handover, ports, stopped
        self.connections: dict[socket.socket, socket.socket] = {}

    def serve(self) -> None:
        with self.stopped, ExitStack() as stack:
            stack.callback(self._hang_up)
            listeners = {}
            for descriptor in self._receive(stack):
                listener = stack.enter_context(socket.socket(fileno=descriptor))
                listener.setblocking(False)
                if (port := listener.getsockname()[1]) in self.ports:
                    listeners[listener] = port
            while True:
                crowded = len(self.connections) >= MAX_CONNECTIONS
                ready = self._ready([] if crowded else listeners, 0.02 if crowded else None)
                if self.stopped in ready:
                    return
                for listener in ready:
                    with suppress(OSError):
                        self._join(listener.accept()[0], listeners[listener])

    def _receive(self, stack: ExitStack) -> list[int]:
        source = self.handover
        if source.getsockopt(socket.SOL_SOCKET, socket.SO_ACCEPTCONN):
            if self.stopped in self._ready([source]):
                return []
            source = stack.enter_context(source.accept()[0])
        if self.stopped in self._ready([source]):
            return []
        return socket.recv_fds(source, 1, len(self.ports), socket.MSG_CMSG_CLOEXEC)[1]

    def _ready(
        self, sockets: Collection[socket.socket], wait: float | None = None
    ) -> list[socket.socket]:
        watched = [self.stopped, *sockets]
        with selectors.PollSelector() as selector:
            for each in watched:
                selector.register(each, selectors.EVENT_READ, each)
            return [key.data for key, _ in selector.select(wait)]

    def _join(self, inside: socket.socket, port: int) -> None:
        outside = self.connections[inside] = socket.socket()

        def converse() -> None:
            with inside, outside, suppress(OSError):
                outside.connect(("127.0.0.1", port))
                for end in (inside, outside):
                    end.settimeout(None)
                    end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                upward = threading.Thread(target=_pour, args=(inside, outside), daemon=True)
                upward.start()
                _pour(outside, inside)
                upward.join()
            del self.connections[inside]

        threading.Thread(target=converse, daemon=True).start()

    def _hang_up(self) -> None:
        for pair in self.connections.copy().items():
            _cut(*pair)


def _pour(source: socket.socket, sink: socket.socket) -> None:
    try:
        while chunk := source.recv(CHUNK):
            sink.sendall(chunk)
        sink.shutdown(socket.SHUT_WR)
    except OSError:
        _cut(source, sink)


def _cut(*ends: socket.socket) -> None:
    for end in ends:
        with suppress(OSError):
            end.shutdown(socket.SHUT_RDWR)
