from catalogue import Track
from decks import transmit
from royalties import statement
from running_order import RunningOrder

ITEMS = [(0, Track("Ident", "Station", 10)), (7, Track("Tide", "Quartet", 181))]


def test_the_decks_take_turns():
    assert transmit(RunningOrder(300, items=ITEMS)) == [(0, "A plays Ident"), (7, "B plays Tide")]


def test_only_music_earns_royalties():
    assert statement([RunningOrder(300, items=ITEMS)]) == ["Quartet: 3.60", "Total: 3.60"]
