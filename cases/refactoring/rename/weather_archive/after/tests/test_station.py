from datetime import date, datetime

from station import Reading, daily_range, from_line, to_line

DAWN = datetime(2024, 1, 5, 6)


def test_a_line_of_the_archive_is_read():
    reading = from_line('{"station": "pier", "taken": "2024-01-05T06:00:00", "temp": -5.0}')
    assert reading.celsius == -5
    assert reading.fahrenheit == 23


def test_what_was_not_measured_is_not_written():
    assert "humidity" not in to_line(Reading("pier", DAWN, celsius=2.5))


def test_a_day_has_a_low_and_a_high():
    readings = [Reading("pier", DAWN, 2.5), Reading("pier", DAWN.replace(hour=14), 9.0)]
    assert daily_range(readings) == {date(2024, 1, 5): (2.5, 9.0)}
