import math
from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True)
class Ride:
    rider: str
    origin: str
    destination: str
    start: datetime
    end: datetime

    def __post_init__(self):
        if self.end < self.start:
            raise ValueError("a ride cannot end before it starts")

    @property
    def minutes(self):
        return math.ceil((self.end - self.start).total_seconds() / 60)
