"""The ground slots of a yard and what stands on them."""

from dataclasses import dataclass, field


@dataclass
class Stack:
    name: str
    feet: int
    powered: bool = False
    tiers: int = 4
    boxes: list = field(default_factory=list)

    @property
    def top(self):
        return self.boxes[-1] if self.boxes else None

    @property
    def full(self):
        return len(self.boxes) >= self.tiers


@dataclass
class Yard:
    stacks: list
    waiting: list = field(default_factory=list)
    moves: list = field(default_factory=list)

    def put(self, box, stack):
        stack.boxes.append(box)
        self.moves.append((box.number, stack.name))

    def find(self, number):
        for stack in self.stacks:
            if any(box.number == number for box in stack.boxes):
                return stack
        raise KeyError(number)
