"""Heroes and monsters."""

from dataclasses import dataclass, field


@dataclass
class Creature:
    name: str
    health: int
    armour: int = 10
    attack: int = 0
    resists: frozenset = frozenset()
    fears: frozenset = frozenset()
    wounds: list = field(default_factory=list)

    @property
    def alive(self):
        return self.health > 0

    def hurt(self, amount, element):
        self.health = max(0, self.health - amount)
        self.wounds.append((element, amount))

    def rest(self):
        """Recover from the oldest wound."""
        if self.alive and self.wounds:
            self.health += self.wounds.pop(0)[1]


BESTIARY = {
    "rat": {"health": 4, "armour": 8},
    "skeleton": {"health": 13, "armour": 13, "resists": frozenset({"frost", "poison"})},
    "troll": {"health": 40, "armour": 15, "attack": 4, "fears": frozenset({"fire"})},
}


def spawn(kind):
    return Creature(kind, **BESTIARY[kind])


def living(creatures):
    return [creature for creature in creatures if creature.alive]
