"""Stretches of one working day, in minutes since midnight."""

from dataclasses import dataclass


@dataclass(frozen=True, order=True)
class Slot:
    start: int
    end: int

    def __post_init__(self):
        if self.end <= self.start:
            raise ValueError("a slot must end after it starts")

    def overlap(self, other):
        """The minutes that two slots share."""
        return max(0, min(self.end, other.end) - max(self.start, other.start))

    def __str__(self):
        return f"{clock(self.start)}-{clock(self.end)}"


def clock(minutes):
    return f"{minutes // 60:02}:{minutes % 60:02}"


def parse_slot(text):
    """Read a slot such as 09:30-10:15."""
    ends = []
    for part in text.split("-"):
        hours, minutes = part.split(":")
        ends.append(int(hours) * 60 + int(minutes))
    return Slot(*ends)


def clashes(slot, bookings, margin=0):
    """The bookings that come within `margin` minutes of the slot, earliest first."""
    padded = Slot(slot.start - margin, slot.end + margin)
    found = [booking for booking in bookings if padded.overlap(booking.slot)]
    return sorted(found, key=lambda booking: booking.slot)
