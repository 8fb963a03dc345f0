import pytest
from hire.docks import Docks


def test_bikes_leave_in_the_order_they_came():
    docks = Docks({"Quay": 3})
    docks.park("Quay", "b2")
    docks.park("Quay", "b1")
    assert (docks.free("Quay"), docks.take("Quay"), docks.free("Quay")) == (1, "b2", 2)


def test_an_empty_station_gives_nothing_and_a_full_one_takes_nothing():
    docks = Docks({"Quay": 1})
    with pytest.raises(ValueError):
        docks.take("Quay")
    docks.park("Quay", "b1")
    with pytest.raises(ValueError):
        docks.park("Quay", "b2")
