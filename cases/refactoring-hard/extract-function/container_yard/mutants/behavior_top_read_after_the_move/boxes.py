"""Shipping containers, as the gate reports them."""

from dataclasses import dataclass

TARE_KG = {20: 2200, 40: 3800}


@dataclass(frozen=True)
class Box:
    number: str
    feet: int
    cargo_kg: int
    vessel: str
    reefer: bool = False
    dangerous: bool = False

    @property
    def gross_kg(self):
        return TARE_KG[self.feet] + self.cargo_kg


def parse_gate_line(line):
    """Read `number,feet,cargo,vessel,flags`, where the flags are R and D."""
    number, feet, cargo, vessel, flags = (part.strip() for part in line.split(","))
    if int(feet) not in TARE_KG:
        raise ValueError(f"{number}: no {feet} ft boxes here")
    return Box(number, int(feet), int(cargo), vessel, "R" in flags, "D" in flags)
