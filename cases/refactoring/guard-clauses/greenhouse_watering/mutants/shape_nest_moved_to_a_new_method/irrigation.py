"""Watering the beds of a greenhouse from one tank."""

from dataclasses import dataclass

LITRES_PER_POINT = 0.5
REST_MINUTES = 90


@dataclass
class Bed:
    name: str
    target: float
    planted: bool = True
    last_watered: int | None = None


class Controller:
    """`probe(name)` gives a bed's moisture in per cent, or NaN if its cable is loose.

    Each reading drains the probe's battery.
    """

    def __init__(self, probe, tank_litres):
        self.probe = probe
        self.tank_litres = tank_litres
        self.alerts = []

    def water(self, bed, minute):
        """Water a bed if it needs it, and return the litres used."""
        if not bed.planted:
            return 0
        return self._water(bed, minute)

    def _water(self, bed, minute):
        litres = 0
        if bed.planted:
            if bed.last_watered is None or minute - bed.last_watered >= REST_MINUTES:
                moisture = self.probe(bed.name)
                if moisture < bed.target:
                    if self.tank_litres > 0:
                        litres = (bed.target - moisture) * LITRES_PER_POINT
                        if litres > self.tank_litres:
                            litres = self.tank_litres
                            self.alerts.append(f"{bed.name}: tank ran dry")
                        self.tank_litres -= litres
                        bed.last_watered = minute
                    else:
                        self.alerts.append(f"{bed.name}: no water")
        return litres

    def water_all(self, beds, minute):
        """Return the litres that each bed was given."""
        return {bed.name: self.water(bed, minute) for bed in beds}
