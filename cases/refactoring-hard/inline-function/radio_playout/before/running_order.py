"""One programme's list of what goes on air."""

from dataclasses import dataclass, field

# Each item starts this long before the one before it ends.
CROSSFADE = 3


@dataclass
class RunningOrder:
    length: int
    daytime: bool = True
    clock: int = 0
    items: list = field(default_factory=list)
    refused: list = field(default_factory=list)


def cue(order, track, overlap=CROSSFADE):
    """Add a track if it can be played, and return its start time, or else None."""
    if track.explicit and order.daytime:
        order.refused.append(track.title)
        return None
    start = max(order.clock - overlap, 0)
    if start + track.seconds > order.length:
        return None
    order.items.append((start, track))
    order.clock = start + track.seconds
    return start


def time_left(order):
    return order.length - order.clock
