"""Finding a room, or a time."""

from rooms import slots


def free_rooms(diary, slot, people=1):
    """The free rooms that are big enough, smallest first."""
    fitting = [room for room, seats in diary.seats.items() if seats >= people]
    free = [
        room for room in fitting if not slots.clashes(slot, diary.of_room(room), margin=diary.gap)
    ]
    return sorted(free, key=lambda room: (diary.seats[room], room))


def first_free(diary, room, length, within, gap=None):
    """The earliest free slot of that length, or None. `gap` overrides the diary's own."""
    options = {"gap": diary.gap if gap is None else gap}
    start = within.start
    while start + length <= within.end:
        slot = slots.Slot(start, start + length)
        blocking = slots.clashes(slot, diary.of_room(room), **options)
        if not blocking:
            return slot
        start = max(booking.slot.end for booking in blocking) + options["gap"]
    return None
