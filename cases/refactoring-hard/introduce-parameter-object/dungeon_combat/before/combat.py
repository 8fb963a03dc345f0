"""The rules of a single blow."""

CRITICAL = 20


def lands(target, accuracy):
    return accuracy >= CRITICAL or accuracy >= target.armour


def harm(target, accuracy, damage, element="steel"):
    """The health that the blow would take from the target."""
    if not lands(target, accuracy):
        return 0
    if accuracy >= CRITICAL:
        damage *= 2
    if element in target.resists:
        damage //= 2
    elif element in target.fears:
        damage += damage // 2
    return damage


def strike(target, accuracy, damage, element="steel", log=None):
    """Deal the blow, and return the harm done."""
    amount = harm(target, accuracy, damage, element)
    if amount:
        target.hurt(amount, element)
    if log is not None:
        outcome = f"takes {amount} {element}" if amount else "is unharmed"
        log.append(f"{target.name} {outcome}")
    return amount


def sweep(targets, accuracy, damage, element="steel", log=None):
    """One blow through a row of targets. It weakens with each one that it harms."""
    total = 0
    for target in targets:
        amount = strike(target, accuracy, damage, element, log)
        if amount:
            accuracy -= 2
            damage = max(1, damage - 1)
        total += amount
    return total
