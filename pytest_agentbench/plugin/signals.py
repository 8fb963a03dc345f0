"""Making SIGTERM stop a run as Ctrl-C does, and letting it clean up once."""

import signal
import threading
from types import FrameType

import pytest

from pytest_agentbench.trials.interrupts import STOP_SIGNALS


def stop_on_signals(config: pytest.Config, *, is_worker: bool) -> None:
    """Raise `KeyboardInterrupt` at the first stop signal, until pytest is unconfigured."""
    if threading.current_thread() is not threading.main_thread():
        return
    count = 0

    def stop(number: int, frame: FrameType | None) -> None:
        nonlocal count
        count += 1
        # One Ctrl-C can arrive twice: from the terminal, and passed on by a parent or by our
        # controller. The echo must not break into the cleaning up, but a user who insists may.
        if count == 1 or (count > 2 and not is_worker):
            raise KeyboardInterrupt

    handlers = {each: signal.signal(each, stop) for each in STOP_SIGNALS}

    def restore() -> None:
        for each, handler in handlers.items():
            signal.signal(each, handler or signal.SIG_DFL)

    config.add_cleanup(restore)
