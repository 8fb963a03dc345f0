"""Who has which room, and when."""

from dataclasses import dataclass

from rooms.slots import Slot, clashes


class Taken(Exception):
    """The room is not free."""


@dataclass(frozen=True)
class Booking:
    room: str
    slot: Slot
    owner: str


class Diary:
    def __init__(self, seats, gap=0):
        self.seats = dict(seats)
        self.gap = gap
        self.bookings = []

    def of_room(self, room):
        if room not in self.seats:
            raise KeyError(room)
        return [booking for booking in self.bookings if booking.room == room]

    def book(self, room, slot, owner):
        in_the_way = clashes(slot, self.of_room(room), margin=self.gap)
        if in_the_way:
            raise Taken(f"overlap with {in_the_way[0].owner} in {room}")
        booking = Booking(room, slot, owner)
        self.bookings.append(booking)
        return booking

    def cancel(self, booking):
        self.bookings.remove(booking)

    def take_over(self, room, slot, owner):
        """Book the room whoever has it, and return the bookings that had to go."""
        displaced = clashes(slot, self.of_room(room), self.gap)
        for booking in displaced:
            self.cancel(booking)
        self.book(room, slot, owner)
        return displaced

    def double_booked(self, owner):
        """The pairs of meetings that one person cannot both attend."""
        own = [booking for booking in self.bookings if booking.owner == owner]
        pairs = []
        for index, booking in enumerate(own):
            for other in clashes(booking.slot, own[index + 1 :]):
                pairs.append((booking, other))
        return pairs
