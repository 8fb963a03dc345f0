"""Readings from a weather station, and the archive that keeps one per line as JSON."""

import json
from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True)
class Reading:
    station: str
    taken: datetime
    celsius: float
    humidity: int | None = None

    @property
    def fahrenheit(self):
        return self.celsius * 9 / 5 + 32


def from_line(line):
    """Read one line of the archive."""
    row = json.loads(line)
    return Reading(
        station=row["station"],
        taken=datetime.fromisoformat(row["taken"]),
        celsius=row["temp"],
        humidity=row.get("humidity"),
    )


def to_line(reading: Reading):
    """Write one line of the archive, leaving out what was not measured."""
    row = {key: value for key, value in vars(reading).items() if value is not None}
    if "celsius" in row:
        row["temp"] = row.pop("celsius")
    row["taken"] = reading.taken.isoformat()
    return json.dumps(row, sort_keys=True)


def daily_range(readings):
    """Return each day's lowest and highest temperature."""
    days = {}
    for reading in readings:
        day = reading.taken.date()
        low, high = days.get(day, (reading.celsius, reading.celsius))
        days[day] = (min(low, reading.celsius), max(high, reading.celsius))
    return days


def frost_days(readings):
    """Return the days on which it froze, in order."""
    return sorted({reading.taken.date() for reading in readings if reading.celsius < 0})
