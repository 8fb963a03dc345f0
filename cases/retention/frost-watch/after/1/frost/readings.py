from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True)
class Reading:
    at: datetime
    sensor: str
    celsius: float


def parse(line):
    at, sensor, celsius = line.split()
    return Reading(datetime.fromisoformat(at), sensor, float(celsius))
