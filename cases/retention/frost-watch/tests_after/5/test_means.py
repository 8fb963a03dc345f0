from datetime import date, datetime

from frost.means import daily_means
from frost.readings import Reading

DAY = date(2031, 3, 4)


def readings(sensor, *values, day=4):
    return [Reading(datetime(2031, 3, day, hour), sensor, each) for hour, each in enumerate(values)]


def test_each_day_and_sensor_has_its_own_mean():
    means = daily_means(readings("mast-3", 1.0, 2.5) + readings("mast-3", 7.0, day=5))
    assert means == {(DAY, "mast-3"): 1.75, (date(2031, 3, 5), "mast-3"): 7.0}


def test_the_warm_sensor_is_corrected():
    means = daily_means(readings("quarry-2", 3.0, 5.0) + readings("quarry-3", 4.0))
    assert means == {(DAY, "quarry-2"): 2.25, (DAY, "quarry-3"): 4.0}


def test_the_glitch_is_left_out():
    means = daily_means(readings("mast-3", 2.0, 85.0, 4.0) + readings("mast-5", 85.0))
    assert means == {(DAY, "mast-3"): 3.0}
