"""Locking an account after repeated wrong passwords. Times are in seconds."""

from dataclasses import dataclass, field

MAX_FAILURES = 5
FAILURE_WINDOW_SECONDS = 900
LOCK_SECONDS = 900


@dataclass
class Account:
    failures: list[float] = field(default_factory=list)
    locked_until: float = 0
    reset_sent: float | None = None


def is_locked(account, now):
    return now < account.locked_until


def record_failure(account, now):
    """Note a wrong password, and lock the account if there have been too many lately."""
    if is_locked(account, now):
        return
    account.failures = [at for at in account.failures if now - at < FAILURE_WINDOW_SECONDS]
    account.failures.append(now)
    if len(account.failures) >= MAX_FAILURES:
        account.locked_until = now + LOCK_SECONDS
        account.failures = []


def record_success(account, now):
    """Return whether a right password lets the user in."""
    if is_locked(account, now):
        return False
    account.failures = []
    return True


def tries_left(account, now):
    """Return how many more wrong passwords it takes to lock the account."""
    if is_locked(account, now):
        return 0
    return MAX_FAILURES - sum(now - at < FAILURE_WINDOW_SECONDS for at in account.failures)


def reset_link_works(account, now):
    """Whether the link in the last password-reset mail is still good."""
    if account.reset_sent is None:
        return False
    return now - account.reset_sent < 900
