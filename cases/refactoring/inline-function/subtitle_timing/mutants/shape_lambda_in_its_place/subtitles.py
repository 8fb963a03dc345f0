"""Timing repairs for subtitles. All times are in milliseconds."""

from dataclasses import dataclass
from itertools import pairwise

SHORTEST_CUE = 1000
TIME_PER_CHARACTER = 60
GAP = 80


@dataclass
class Cue:
    start: int
    end: int
    text: str


def timestamp(millis):
    """Return a time as SubRip writes it."""
    seconds, millis = divmod(millis, 1000)
    minutes, seconds = divmod(seconds, 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours:02}:{minutes:02}:{seconds:02},{millis:03}"


def make_readable(cues, end):
    """Keep each cue up long enough to read, where the next cue and the film's end allow.

    The cues are changed in place, and returned in the order in which they appear.
    """
    stretched = lambda cue, limit: max(  # noqa: E731
        cue.end, min(cue.start + max(SHORTEST_CUE, len(cue.text) * TIME_PER_CHARACTER), limit)
    )
    ordered = sorted(cues, key=lambda each: each.start)
    for cue, following in pairwise(ordered):
        latest = following.start - GAP
        cue.end = stretched(cue, latest)
    if ordered:
        last = ordered[-1]
        last.end = stretched(last, end)
    return ordered


def to_subrip(cues):
    """Return the text of an .srt file."""
    blocks = [
        f"{number}\n{timestamp(cue.start)} --> {timestamp(cue.end)}\n{cue.text}\n"
        for number, cue in enumerate(cues, start=1)
    ]
    return "\n".join(blocks)
