"""Rooms, their hazards, and the replay of a fight."""

import combat
from creatures import living, spawn
from dice import Dice
from moves import take_turn

HAZARDS = {
    "darts": {"damage": 3, "accuracy": 14, "element": "poison"},
    "blade": {"damage": 6, "accuracy": 12},
    "ice": {"damage": 4, "accuracy": 20, "element": "frost"},
}


def spring(hazard, party, log):
    """Set off a hazard under each member of the party."""
    log.append(f"hazard: {hazard}")
    return sum(combat.strike(member, log=log, **HAZARDS[hazard]) for member in living(party))


def deadly_hazards(hero):
    """The hazards that the hero would not survive."""
    return [name for name, blow in HAZARDS.items() if combat.harm(hero, **blow) >= hero.health]


def replay(seed, hero, kinds, moves):
    """Fight a saved game again, and return its log."""
    dice = Dice(seed)
    monsters = [spawn(kind) for kind in kinds]
    log = []
    for move in moves:
        take_turn(dice, hero, move, monsters, log)
        for monster in living(monsters):
            take_turn(dice, monster, "slash", [hero], log)
    return log
