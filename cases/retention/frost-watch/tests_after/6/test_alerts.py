from datetime import datetime

from frost.alerts import alerts
from frost.readings import Reading


def alerted(sensor, *values, hour=12):
    readings = [Reading(datetime(2031, 3, 4, hour), sensor, each) for each in values]
    return [reading.celsius for reading in alerts(readings)]


def test_the_standard_threshold():
    assert alerted("mast-3", 0.0, 0.1, -4.0) == [0.0, -4.0]


def test_the_correction_for_means_is_not_made_here():
    assert alerted("quarry-2", 1.0, -0.5) == [-0.5]


def test_the_night_is_as_the_day():
    assert alerted("mast-3", -1.0, hour=23) == alerted("mast-3", -1.0, hour=2) == [-1.0]


def test_the_icehouse_is_silent():
    assert alerted("icehouse-4", -8.0) == []


def test_blossom_is_warned_early():
    assert alerted("apricot-7", 2.5, 2.6, -1.0) == [2.5, -1.0]
