from datetime import datetime

from hire.rides import Ride
from hire.usage import busiest

NOON = datetime(2031, 5, 4, 12, 0)


def test_stations_are_ranked_by_departures_and_then_by_name():
    rides = [Ride("r1", origin, "Park", NOON, NOON) for origin in ("Quay", "Mill", "Zoo", "Zoo")]
    assert busiest(rides, 2) == [("Zoo", 2), ("Mill", 1)]
    assert busiest([], 2) == []
