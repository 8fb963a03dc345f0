"""The return of music played, for the collecting society."""

from collections import Counter

# The station's own items and its adverts earn nobody a royalty.
EXEMPT = frozenset({"Station", "Advert"})
DAY_PENCE_PER_MINUTE = 90
NIGHT_PENCE_PER_MINUTE = 30


def royalties(orders):
    """Return the pence due to each artist. A minute that is begun counts in full."""
    due = Counter()
    for order in orders:
        rate = DAY_PENCE_PER_MINUTE if order.daytime else NIGHT_PENCE_PER_MINUTE
        for _, track in order.items:
            if track.artist not in EXEMPT:
                due[track.artist] += rate * ((track.seconds + 59) // 60)
    return dict(due)


def statement(orders):
    due = royalties(orders)
    rows = [*sorted(due.items()), ("Total", sum(due.values()))]
    return [f"{name}: {pence / 100:.2f}" for name, pence in rows]
