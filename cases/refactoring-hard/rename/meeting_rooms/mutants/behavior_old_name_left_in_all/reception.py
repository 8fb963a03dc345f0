"""What the screens at the front desk and beside each door show."""

import rooms
from rooms import Slot, clock

OFFICE_HOURS = Slot(8 * 60, 18 * 60)
WARNING_MINUTES = 10


def door_sign(diary, room, now):
    """One line for the screen beside the door."""
    minute = Slot(now, now + 1)
    current = rooms.clashes(minute, diary.of_room(room))
    if current:
        return f"{current[0].owner} until {clock(current[0].slot.end)}"
    near = rooms.clashes(minute, diary.of_room(room), margin=WARNING_MINUTES)
    coming = [booking for booking in near if booking.slot.start > now]
    if coming:
        return f"free until {clock(coming[0].slot.start)}"
    return "free"


def occupancy(diary, room, hours=OFFICE_HOURS):
    """The share of the hours for which the room is booked, in whole percent."""
    overlap = hours.overlap
    minutes = sum(overlap(booking.slot) for booking in diary.of_room(room))
    return 100 * minutes // (hours.end - hours.start)


def fire_drill(diary, slot):
    """Whom to warn of a drill, and how many minutes each meeting loses."""
    return [
        {"owner": booking.owner, "room": booking.room, "overlap": slot.overlap(booking.slot)}
        for booking in rooms.clashes(slot, diary.bookings)
    ]


def day_sheet(diary):
    lines = []
    for room in sorted(diary.seats):
        lines.append(f"{room} ({diary.seats[room]} seats, {occupancy(diary, room)}% booked)")
        for booking in sorted(diary.of_room(room), key=lambda booking: booking.slot):
            lines.append(f"  {booking.slot} {booking.owner}")
    return lines


def agenda(diary, owner):
    """One person's day, with the time that they have between meetings."""
    own = [booking for booking in diary.bookings if booking.owner == owner]
    lines = []
    previous = None
    for booking in sorted(own, key=lambda booking: booking.slot):
        if previous is not None:
            gap = booking.slot.start - previous.end
            lines.append(f"  {gap} minutes free" if gap >= 0 else "  overlap")
        lines.append(f"{booking.slot} {booking.room}")
        previous = booking.slot
    return lines


def open_diary(settings):
    """An empty diary from the office's settings file."""
    seats = {room["name"]: room["seats"] for room in settings["rooms"]}
    return rooms.Diary(seats, gap=settings.get("gap", 0))
