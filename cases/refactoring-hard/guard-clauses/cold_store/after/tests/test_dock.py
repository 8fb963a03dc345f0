import pytest
from cargo import Delivery, Goods, Pallet
from dock import UnknownCarrier, inspect, unload
from loggers import parse_trace
from paperwork import claim_letter, receipt
from store import Store

MILK = Goods("milk", low=1, high=5, grace_minutes=10)


def store(*bays):
    return Store(list(bays), frozenset({"North"}))


def test_a_trace_is_judged():
    assert inspect(Pallet("P1", MILK, parse_trace("3 6 4"))) is None
    assert inspect(Pallet("P1", MILK, parse_trace("3 6 7"))) == "warm"
    assert inspect(Pallet("P1", MILK, parse_trace("3 0 4"))) == "frozen"


def test_sound_pallets_are_shelved_while_there_is_room():
    delivery = Delivery("North", [Pallet("P1", MILK, [3]), Pallet("P2", MILK, [3])])
    assert receipt(store(7), delivery)[1:] == ["P1: bay 7", "P2: not taken", "Not signed"]


def test_a_warm_pallet_is_claimed_for():
    depot = store(7)
    assert unload(depot, Delivery("North", [Pallet("P1", MILK, [9, 9])])) == []
    assert claim_letter(depot, "North") == "North: we claim for P1 (warm)"


def test_a_stranger_is_turned_away():
    with pytest.raises(UnknownCarrier):
        unload(store(7), Delivery("South", [Pallet("P1", MILK, [3])]))
