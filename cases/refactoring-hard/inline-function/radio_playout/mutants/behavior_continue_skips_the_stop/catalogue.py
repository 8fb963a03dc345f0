"""The music that a radio station may play. Times are in seconds."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Track:
    title: str
    artist: str
    seconds: int
    explicit: bool = False


class Rotation:
    """Deals its tracks in turn, and starts again after the last."""

    def __init__(self, tracks):
        self.tracks = list(tracks)
        self.dealt = 0

    def deal(self):
        track = self.tracks[self.dealt % len(self.tracks)]
        self.dealt += 1
        return track
