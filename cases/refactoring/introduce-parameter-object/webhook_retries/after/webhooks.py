"""Delivering webhooks to receivers that are sometimes down."""

from dataclasses import dataclass, replace

URGENT_MAX_DELAY = 2.0


class Undeliverable(Exception):
    """The receiver refused the event, or never answered."""


@dataclass(frozen=True)
class RetryPolicy:
    attempts: int = 4
    first_delay: float = 0.5
    max_delay: float = 30.0


def delays(policy):
    """Return the seconds to wait between one attempt and the next."""
    return [
        min(policy.first_delay * 2**retry, policy.max_delay) for retry in range(policy.attempts - 1)
    ]


def deliver(send, event, sleep, policy):
    """Send an event until it is accepted, and return how many attempts that took."""
    waits = delays(policy)
    for attempt in range(1, policy.attempts + 1):
        try:
            status = send(event)
        except ConnectionError:
            status = 503
        if status < 300:
            return attempt
        if status < 500 and status != 429:
            raise Undeliverable(f"refused with status {status}")
        if waits:
            sleep(waits.pop(0))
    raise Undeliverable(f"gave up after {policy.attempts} attempts")


def deliver_all(send, events, sleep, policy):
    """Send each event, and return those that failed. Urgent ones are tried harder."""
    failed = []
    for event in events:
        try:
            if event.get("urgent"):
                ceiling = min(policy.max_delay, URGENT_MAX_DELAY)
                harder = replace(policy, attempts=policy.attempts * 2, max_delay=ceiling)
                deliver(send, event, sleep, harder)
            else:
                deliver(send, event, sleep, policy)
        except Undeliverable:
            failed.append(event)
    return failed
