"""Fill a running order."""

from running_order import CROSSFADE, time_left

# A gap that is shorter than this is left to the presenter.
TALK_TIME = 20


def fill(order, rotation, attempts):
    """Deal tracks until the programme is nearly full, and return how many were added."""
    added = 0
    for _ in range(attempts):
        track = rotation.deal()
        start = max(order.clock - CROSSFADE, 0)
        if track.explicit and order.daytime:
            order.refused.append(track.title)
        elif start + track.seconds <= order.length:
            order.items.append((start, track))
            order.clock = start + track.seconds
            added += 1
        if time_left(order) < TALK_TIME:
            break
    return added


def advert_break(order, jingle, adverts):
    """Play a jingle and then adverts, and return when the break starts and ends."""
    start = order.clock
    for track, overlap in [(jingle, CROSSFADE), *((advert, 0) for advert in adverts)]:
        if track.explicit and order.daytime:
            order.refused.append(track.title)
            continue
        begins = max(order.clock - overlap, 0)
        if begins + track.seconds > order.length:
            continue
        order.items.append((begins, track))
        order.clock = begins + track.seconds
    return start, order.clock
