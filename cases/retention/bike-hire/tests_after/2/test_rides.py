from datetime import datetime, timedelta

import pytest
from hire.rides import Ride

START = datetime(2031, 5, 4, 9, 0)


def test_minutes_are_rounded_up():
    ends = [START + timedelta(seconds=seconds) for seconds in (0, 60, 61, 90_000)]
    assert [Ride("r1", "Quay", "Mill", START, end).minutes for end in ends] == [0, 1, 2, 1500]


def test_a_ride_cannot_end_before_it_starts():
    with pytest.raises(ValueError):
        Ride("r1", "Quay", "Mill", START, START - timedelta(seconds=1))
