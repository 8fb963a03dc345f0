"""What the presenter's desk imports."""

from catalogue import Rotation, Track
from running_order import CROSSFADE, RunningOrder
from scheduler import advert_break, fill

__all__ = ["Rotation", "RunningOrder", "Track", "advert_break", "fill", "request", "sheet"]


def stamp(seconds):
    return f"{seconds // 60:02}:{seconds % 60:02}"


def request(order, track, standby):
    """Play a listener's request, or failing that the standby track, and say what to announce."""
    start = max(order.clock - CROSSFADE, 0)
    if track.explicit and order.daytime:
        order.refused.append(track.title)
    elif start + track.seconds <= order.length:
        order.items.append((start, track))
        order.clock = start + track.seconds
        return f"{track.title} at {stamp(start)}"
    if standby.explicit and order.daytime:
        order.refused.append(standby.title)
        return f"no {track.title} today"
    if order.clock + standby.seconds > order.length:
        return f"no {track.title} today"
    order.items.append((order.clock, standby))
    order.clock += standby.seconds
    return f"{standby.title} instead of {track.title}"


def sheet(order):
    return [f"{stamp(start)} {track.artist}: {track.title}" for start, track in order.items]
