"""Microplates, as the absorbance reader exports them."""

from dataclasses import dataclass, field

# The reader prints OVER for anything that it cannot measure.
SATURATED = 4.0


@dataclass
class Plate:
    barcode: str
    readings: dict
    layout: dict
    flags: list = field(default_factory=list)

    def wells(self, label):
        return [well for well, held in self.layout.items() if held == label]

    def labels(self, prefix):
        return sorted({held for held in self.layout.values() if held.startswith(prefix)})


def parse_plate(barcode, text):
    """Read lines of `well label absorbance`."""
    readings, layout = {}, {}
    for line in text.strip().splitlines():
        well, label, value = line.split()
        if well in layout:
            raise ValueError(f"{well} is listed twice")
        layout[well] = label
        readings[well] = SATURATED if value == "OVER" else float(value)
    return Plate(barcode, readings, layout)
