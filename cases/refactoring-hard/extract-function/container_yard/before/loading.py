"""Load a vessel from the yard."""

from dataclasses import dataclass, field

from planner import dig_out


@dataclass
class Call:
    """One visit of a vessel, and what it can still take."""

    vessel: str
    spare_kg: int
    plugs: int = 0
    aboard: list = field(default_factory=list)
    rolled: list = field(default_factory=list)

    def can_take(self, box):
        return box.gross_kg <= self.spare_kg and (self.plugs > 0 or not box.reefer)

    def take(self, box):
        self.aboard.append(box.number)
        self.spare_kg -= box.gross_kg
        if box.reefer:
            self.plugs -= 1


def load_list(yard, vessel):
    """Return a vessel's boxes, heaviest first, since those go lowest in the hold."""
    boxes = [box for stack in yard.stacks for box in stack.boxes if box.vessel == vessel]
    return sorted(boxes, key=lambda box: (-box.gross_kg, box.number))


def load(yard, call):
    """Load what fits, leave the rest for the next call, and count the wasted moves."""
    moves_before = len(yard.moves)
    for box in load_list(yard, call.vessel):
        if call.can_take(box):
            call.take(dig_out(yard, number=box.number))
        else:
            call.rolled.append(box.number)
    return len(yard.moves) - moves_before
