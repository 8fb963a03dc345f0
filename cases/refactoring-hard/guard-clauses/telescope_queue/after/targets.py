"""What a robotic telescope is asked to observe. Angles are in degrees, times in minutes."""

from dataclasses import dataclass


@dataclass
class Target:
    name: str
    transit: int
    peak_altitude: float
    exposure: int
    band: str = "V"
    moon_distance: float | None = None
    urgent: bool = False
    deferrals: int = 0

    def altitude(self, minute):
        """A straight-line estimate, which is good enough for planning."""
        return self.peak_altitude - abs(minute - self.transit) / 5


def parse_target(line):
    """Read `name transit altitude exposure band`; a leading ! marks it as urgent."""
    name, transit, altitude, exposure, band = line.split()
    if int(exposure) <= 0:
        raise ValueError(f"{name} needs an exposure")
    return Target(
        name.lstrip("!"),
        int(transit),
        float(altitude),
        int(exposure),
        band,
        urgent=name.startswith("!"),
    )
