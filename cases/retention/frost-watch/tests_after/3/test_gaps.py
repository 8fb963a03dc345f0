from datetime import datetime, timedelta

from frost.gaps import gaps
from frost.readings import Reading


def at(hour):
    return datetime(2031, 3, 4, hour)


def test_only_one_sensors_longer_silences_are_gaps():
    readings = [Reading(at(hour), "mast-3", 1.0) for hour in (9, 1, 3, 6)]
    readings.append(Reading(at(4), "mast-5", 1.0))
    assert gaps(readings, "mast-3", timedelta(hours=2)) == [(at(3), at(6)), (at(6), at(9))]
