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


def time_left(order):
    return order.length - order.clock
