"""The rules of a single blow."""

from dataclasses import dataclass, replace

CRITICAL = 20


@dataclass(frozen=True)
class Blow:
    accuracy: int
    damage: int
    element: str = "steel"


def lands(target, accuracy):
    return accuracy >= CRITICAL or accuracy >= target.armour


def harm(target, blow):
    """The health that the blow would take from the target."""
    if not lands(target, blow.accuracy):
        return 0
    damage = blow.damage
    if blow.accuracy >= CRITICAL:
        damage *= 2
    if blow.element in target.resists:
        damage //= 2
    elif blow.element in target.fears:
        damage += damage // 2
    return damage


def strike(target, blow, log=None):
    """Deal the blow, and return the harm done."""
    amount = harm(target, blow)
    if amount:
        target.hurt(amount, blow.element)
    if log is not None:
        outcome = f"takes {amount} {blow.element}" if amount else "is unharmed"
        log.append(f"{target.name} {outcome}")
    return amount


def sweep(targets, blow, log=None):
    """One blow through a row of targets. It weakens with each one that it harms."""
    total = 0
    for target in targets:
        amount = strike(target, blow, log)
        if amount:
            blow = replace(blow, accuracy=blow.accuracy - 2, damage=max(1, blow.damage - 1))
        total += amount
    return total
