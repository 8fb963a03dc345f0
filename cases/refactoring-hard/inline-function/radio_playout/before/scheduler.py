"""Fill a running order."""

from running_order import cue, time_left

# A gap that is shorter than this is left to the presenter.
TALK_TIME = 20


def fill(order, rotation, attempts):
    """Deal tracks until the programme is nearly full, and return how many were added."""
    added = 0
    for _ in range(attempts):
        if cue(order, rotation.deal()) is not None:
            added += 1
        if time_left(order) < TALK_TIME:
            break
    return added


def advert_break(order, jingle, adverts):
    """Play a jingle and then adverts, and return when the break starts and ends."""
    start = order.clock
    cue(order, jingle)
    for advert in adverts:
        cue(track=advert, order=order, overlap=0)
    return start, order.clock
