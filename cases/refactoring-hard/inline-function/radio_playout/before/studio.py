"""What the presenter's desk imports."""

from catalogue import Rotation, Track
from running_order import RunningOrder, cue
from scheduler import advert_break, fill

__all__ = ["Rotation", "RunningOrder", "Track", "advert_break", "cue", "fill", "request", "sheet"]


def stamp(seconds):
    return f"{seconds // 60:02}:{seconds % 60:02}"


def request(order, track, standby):
    """Play a listener's request, or failing that the standby track, and say what to announce."""
    start = cue(order, track)
    if start is not None:
        return f"{track.title} at {stamp(start)}"
    if cue(order, standby, overlap=0) is None:
        return f"no {track.title} today"
    return f"{standby.title} instead of {track.title}"


def sheet(order):
    return [f"{stamp(start)} {track.artist}: {track.title}" for start, track in order.items]
