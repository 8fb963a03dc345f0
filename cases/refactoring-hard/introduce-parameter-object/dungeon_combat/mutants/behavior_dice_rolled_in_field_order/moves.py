"""What a creature can do on its turn."""

import combat
from combat import Blow, harm, strike, sweep
from creatures import living


def slash(dice, actor, foes, log):
    return strike(foes[0], Blow(dice.roll(20) + actor.attack, dice.roll(8)), log=log)


def cleave(dice, actor, foes, log):
    return sweep(foes[:3], Blow(dice.roll(20) + actor.attack - 2, dice.roll(10)), log=log)


def firebolt(dice, actor, foes, log):
    return strike(foes[-1], Blow(dice.roll(20) + actor.attack, dice.total(2, 6), "fire"), log=log)


def wild_swing(dice, actor, foes, log):
    """A heavy blow at whoever happens to be in the way."""
    accuracy = dice.roll(20) - 4
    target = foes[dice.roll(len(foes)) - 1]
    return strike(target, Blow(accuracy, dice.roll(12) + actor.attack), log=log)


def finish_off(dice, actor, foes, log):
    """Stab the first foe whom the stab would kill, or else the nearest."""
    accuracy = dice.roll(20) + actor.attack
    damage = dice.roll(4)
    for foe in foes:
        if harm(foe, Blow(accuracy, damage, "poison")) >= foe.health:
            return strike(foe, Blow(accuracy, damage, "poison"), log)
    return strike(foes[0], Blow(accuracy, damage), log=log)


MOVES = {
    "slash": slash,
    "cleave": cleave,
    "firebolt": firebolt,
    "wild swing": wild_swing,
    "finish off": finish_off,
}


def take_turn(dice, actor, move, foes, log):
    foes = living(foes)
    if not actor.alive or not foes:
        return 0
    log.append(f"{actor.name}: {move}")
    return MOVES[move](dice, actor, foes, log)


def taunt(actor, foe):
    """What a creature says when it sizes up a foe."""
    if combat.lands(foe, 10 + actor.attack):
        return f"{actor.name} grins at {foe.name}"
    return f"{actor.name} backs away from {foe.name}"
