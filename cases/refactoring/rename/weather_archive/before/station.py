"""Readings from a weather station, and the archive that keeps one per line as JSON."""

import json
from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True)
class Reading:
    station: str
    taken: datetime
    temp: float
    humidity: int | None = None

    @property
    def fahrenheit(self):
        return self.temp * 9 / 5 + 32


def from_line(line):
    """Read one line of the archive."""
    row = json.loads(line)
    return Reading(
        station=row["station"],
        taken=datetime.fromisoformat(row["taken"]),
        temp=row["temp"],
        humidity=row.get("humidity"),
    )


def to_line(reading: Reading):
    """Write one line of the archive, leaving out what was not measured."""
    row = {key: value for key, value in vars(reading).items() if value is not None}
    row["taken"] = reading.taken.isoformat()
    return json.dumps(row, sort_keys=True)


def daily_range(readings):
    """Return each day's lowest and highest temperature."""
    days = {}
    for reading in readings:
        day = reading.taken.date()
        low, high = days.get(day, (reading.temp, reading.temp))
        days[day] = (min(low, reading.temp), max(high, reading.temp))
    return days


def frost_days(readings):
    """Return the days on which it froze, in order."""
    return sorted({reading.taken.date() for reading in readings if reading.temp < 0})
