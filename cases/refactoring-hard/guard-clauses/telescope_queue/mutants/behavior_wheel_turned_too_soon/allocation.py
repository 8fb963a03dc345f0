"""Charge observing time to the programmes that asked for it."""

from dataclasses import dataclass, field

# An urgent target pushes others back, so its minutes cost more.
URGENT_FACTOR = 2


@dataclass
class Programme:
    title: str
    minutes_left: int
    targets: list = field(default_factory=list)


def cost(target):
    return target.exposure * (URGENT_FACTOR if target.urgent else 1)


def affordable(programme):
    """Return the targets, in the programme's own order, that its time would cover."""
    chosen, left = [], programme.minutes_left
    for target in programme.targets:
        if cost(target) <= left:
            chosen.append(target)
            left -= cost(target)
    return chosen


def charge(programme, outcomes):
    """Pay for the targets that were observed, and take them off the list."""
    done = [each for each in programme.targets if outcomes.get(each.name) == "observed"]
    programme.minutes_left -= sum(cost(each) for each in done)
    programme.targets = [each for each in programme.targets if each not in done]
