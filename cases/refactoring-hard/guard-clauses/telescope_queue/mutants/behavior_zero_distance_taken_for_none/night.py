"""Run a queue of targets through a night."""

from collections import Counter

from dispatch import attempt, priority

SLEW_MINUTES = 2


def run_queue(dome, targets, minute):
    """Try each target once, and return the outcomes by name."""
    outcomes = {}
    for target in sorted(targets, key=priority):
        outcomes[target.name] = attempt(dome, target, minute=minute)
        if outcomes[target.name] == "observed":
            minute += target.exposure + SLEW_MINUTES
    return outcomes


def carry_over(targets, outcomes):
    """Return the targets that are worth trying again."""
    return [each for each in targets if outcomes[each.name] not in ("observed", "no filter")]


def morning_report(outcomes):
    counts = Counter(outcomes.values())
    return ", ".join(f"{count} {outcome}" for outcome, count in sorted(counts.items()))
