"""Meeting rooms. Other code imports from here, not from the modules inside."""

from rooms.diary import Booking, Diary, Taken
from rooms.search import first_free, free_rooms
from rooms.slots import Slot, clashes, clock, parse_slot

__all__ = [
    "Booking",
    "Diary",
    "Slot",
    "Taken",
    "clashes",
    "clock",
    "first_free",
    "free_rooms",
    "parse_slot",
]
