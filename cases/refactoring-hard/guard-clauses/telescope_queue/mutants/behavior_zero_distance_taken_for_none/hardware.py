"""The devices in the dome."""

from dataclasses import dataclass, field


class SensorOffline(Exception):
    pass


class CloudSensor:
    """Each poll takes a new frame, and gives the clouded share of the sky."""

    def __init__(self, frames):
        self.frames = list(frames)

    def poll(self):
        if not self.frames:
            raise SensorOffline("no frame from the sky camera")
        return self.frames.pop(0)


@dataclass
class FilterWheel:
    bands: tuple
    current: str = "V"

    def select(self, band):
        """Turn to a band, and say whether the wheel has it."""
        if band not in self.bands:
            return False
        self.current = band
        return True


@dataclass
class Dome:
    clouds: CloudSensor
    wheel: FilterWheel
    is_open: bool = True
    log: list = field(default_factory=list)
