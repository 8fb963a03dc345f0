from datetime import datetime, timedelta

from hire.fares import fare
from hire.rides import Ride

START = datetime(2031, 5, 4, 9, 0)


def cost(minutes, origin="Quay", destination="Mill"):
    return fare(Ride("r1", origin, destination, START, START + timedelta(minutes=minutes)))


def test_the_standard_tariff():
    assert [cost(1), cost(20), cost(108)] == [115, 400, 1720]


def test_no_ride_costs_more_than_the_cap():
    assert [cost(109), cost(600)] == [1730, 1730]


def test_a_ride_up_the_hill_has_free_minutes():
    assert [cost(minutes, destination="Beacon Hill") for minutes in (5, 12, 20)] == [100, 100, 220]
    assert cost(20, "Beacon Hill", "Mill") == cost(20, "Beacon Hill", "Beacon Hill") == 400
