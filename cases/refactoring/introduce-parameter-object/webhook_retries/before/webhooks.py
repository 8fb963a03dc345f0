"""Delivering webhooks to receivers that are sometimes down."""

URGENT_MAX_DELAY = 2.0


class Undeliverable(Exception):
    """The receiver refused the event, or never answered."""


def delays(attempts=4, first_delay=0.5, max_delay=30.0):
    """Return the seconds to wait between one attempt and the next."""
    return [min(first_delay * 2**retry, max_delay) for retry in range(attempts - 1)]


def deliver(send, event, sleep, attempts=4, first_delay=0.5, max_delay=30.0):
    """Send an event until it is accepted, and return how many attempts that took."""
    waits = delays(attempts, first_delay, max_delay)
    for attempt in range(1, attempts + 1):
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
    raise Undeliverable(f"gave up after {attempts} attempts")


def deliver_all(send, events, sleep, attempts=4, first_delay=0.5, max_delay=30.0):
    """Send each event, and return those that failed. Urgent ones are tried harder."""
    failed = []
    for event in events:
        try:
            if event.get("urgent"):
                ceiling = min(max_delay, URGENT_MAX_DELAY)
                deliver(send, event, sleep, attempts * 2, first_delay, ceiling)
            else:
                deliver(send, event, sleep, attempts, first_delay, max_delay)
        except Undeliverable:
            failed.append(event)
    return failed
