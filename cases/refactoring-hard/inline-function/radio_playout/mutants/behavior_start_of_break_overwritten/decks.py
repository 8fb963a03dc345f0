"""The two players that take turns to put a running order on air."""


class DeckEmpty(Exception):
    pass


class Deck:
    def __init__(self, name):
        self.name = name
        self.track = None

    def cue(self, track):
        """Load a track, ready to start."""
        self.track = track

    def play(self):
        if self.track is None:
            raise DeckEmpty(self.name)
        track, self.track = self.track, None
        return f"{self.name} plays {track.title}"


def transmit(order):
    """Return (time, event) for each item. The decks alternate, so that items can overlap."""
    decks = [Deck("A"), Deck("B")]
    events = []
    for index, (start, track) in enumerate(order.items):
        deck = decks[index % len(decks)]
        deck.cue(track)
        events.append((start, deck.play()))
    return events
