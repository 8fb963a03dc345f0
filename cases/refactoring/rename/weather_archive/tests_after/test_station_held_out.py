from datetime import date, datetime

import pytest
from station import Reading, daily_range, from_line, frost_days, to_line

DAWN = datetime(2024, 1, 5, 6)


def on(day, degrees):
    return Reading("pier", DAWN.replace(day=day), degrees)


def test_the_field_answers_only_to_its_new_name():
    reading = Reading(station="pier", taken=DAWN, celsius=100.0)
    assert (reading.celsius, reading.fahrenheit) == (100, 212)
    assert not hasattr(reading, "temp")


@pytest.mark.parametrize(
    "line",
    [
        '{"station": "pier", "taken": "2024-01-05T06:00:00", "temp": -3.5}',
        '{"humidity": 0, "station": "pier", "taken": "2024-01-05T06:00:00", "temp": 0.0}',
        '{"humidity": 81, "station": "celsius", "taken": "2024-01-05T06:00:00+01:00", "temp": 4}',
        r'{"station": "troms\u00f8", "taken": "2024-01-05T06:00:00", "temp": -9.0}',
    ],
)
def test_an_archived_line_is_written_back_byte_for_byte(line):
    assert to_line(from_line(line)) == line


def test_writing_a_reading_does_not_change_it():
    reading = on(5, 1.5)
    to_line(reading)
    assert reading == on(5, 1.5)


def test_each_day_has_its_own_range():
    assert daily_range([on(5, -1.0), on(6, 3.0), on(5, -4.0), on(5, -2.0)]) == {
        date(2024, 1, 5): (-4.0, -1.0),
        date(2024, 1, 6): (3.0, 3.0),
    }


def test_frost_starts_below_zero():
    readings = [on(9, -0.1), on(6, 0.0), on(5, -2.0), on(5, -3.0)]
    assert frost_days(readings) == [date(2024, 1, 5), date(2024, 1, 9)]
