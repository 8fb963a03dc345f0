from datetime import datetime

from frost.pruning import prune
from frost.readings import Reading


def days_kept(sensor, *days):
    readings = [Reading(datetime(2031, 3, day), sensor, 1.0) for day in days]
    return [reading.at.day for reading in prune(readings, datetime(2031, 3, 25))]


def test_the_standard_policy():
    assert days_kept("mast-3", 26, 24, 25) == [26, 25]


def test_the_long_series_is_kept():
    assert days_kept("abbey-1", 2, 26) == [2, 26]
    assert days_kept("abbey-10", 2, 26) == [26]


def test_one_day_of_each_month_is_kept():
    assert days_kept("mast-3", 16, 17, 18) == [17]
