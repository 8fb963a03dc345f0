import pytest
from cargo import Delivery, Goods, Pallet
from dock import UnknownCarrier, inspect, unload
from store import Store

MILK = Goods("milk", low=1, high=5, grace_minutes=10)
FISH = Goods("fish", low=0, high=2)


def store(*bays):
    return Store(list(bays), frozenset({"North"}))


def sound(code):
    return Pallet(code, MILK, [3])


@pytest.mark.parametrize(
    "goods, trace, fault",
    [
        (MILK, None, None),
        (FISH, None, "no logger"),
        (MILK, [], "logger failed"),
        (FISH, [], "logger failed"),
        (MILK, [1, 5, 6], None),
        (MILK, [6, 6], "warm"),
        (FISH, [3], "warm"),
        (MILK, [0], "frozen"),
        (MILK, [6, 6, 0], "frozen"),
    ],
)
def test_inspect(goods, trace, fault):
    assert inspect(Pallet("P", goods, trace)) == fault
    assert inspect(pallet=Pallet("P", goods, trace, sealed=False)) == "seal broken"


@pytest.mark.parametrize("carrier", ["North", "South"])
def test_an_empty_lorry_is_neither_refused_nor_signed_for(carrier):
    delivery = Delivery(carrier)
    assert unload(store(), delivery) == []
    assert delivery.signed is False


def test_a_stranger_leaves_no_trace():
    depot = store(1)
    with pytest.raises(UnknownCarrier, match="South"):
        unload(depot, Delivery("South", [sound("A")]))
    assert depot == store(1)


def test_only_sound_new_pallets_take_a_bay():
    depot = store(0, 1, 2)
    faulty = [Pallet("W", MILK, [9, 9]), Pallet("N", FISH), Pallet("L", MILK, [])]
    repeats = [sound("A"), sound("W"), Pallet("A", MILK, sealed=False)]
    delivery = Delivery("North", [sound("A"), *faulty, *repeats, sound("B")])
    assert unload(store=depot, delivery=delivery) == []
    assert (depot.shelved, depot.free_bays) == ({"A": 0, "B": 1}, [2])
    assert depot.quarantine == ["W", "N", "L"]
    assert depot.claims == [("North", "W", "warm"), ("North", "L", "logger failed")]
    assert delivery.signed is True


def test_a_full_store_goes_on_inspecting():
    depot = store()
    delivery = Delivery("North", [sound("A"), Pallet("F", MILK, [0]), sound("B")])
    assert unload(depot, delivery) == ["A", "B"]
    assert (depot.seen, depot.quarantine, depot.shelved) == ({"F"}, ["F"], {})
    assert (depot.claims, delivery.signed) == ([("North", "F", "frozen")], False)


def test_a_broken_seal_stops_the_unloading_and_withdraws_the_signature():
    depot = store(1)
    pallets = [sound("A"), sound("B"), Pallet("S", MILK, [3], sealed=False), sound("C")]
    delivery = Delivery("North", pallets, signed=True)
    assert unload(depot, delivery) == ["B", "S"]
    assert (depot.seen, depot.quarantine) == ({"A", "S"}, [])
    assert (depot.claims, delivery.signed) == ([("North", "S", "seal broken")], False)
