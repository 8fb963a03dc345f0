"""How many rounds an agent is given."""

from collections.abc import Sequence
from itertools import takewhile
from typing import Literal, NamedTuple

from pytest_agentbench.kinds.regeneration.round import Round
from pytest_agentbench.kinds.regeneration.scorecard.card import AXES
from pytest_agentbench.values.value import Value


class Options(Value):
    """The `options` of an arm."""

    policy: Literal["oneshot", "iter2", "iter20"] = "oneshot"
    """How many rounds it has."""
    goal: Literal["quality", "coverage"] = "quality"
    """What it is asked for. With `coverage` it never hears of the contract or the scorecard."""


class Policy(NamedTuple):
    """When the rounds end."""

    rounds: int
    patience: int
    """The rounds in a row that may bring no gain."""

    def goes_on(self, rounds: Sequence[Round]) -> bool:
        """Whether there is to be another. After a copy there is none, since nothing mends that."""
        if len(rounds) >= self.rounds or any(each.copied for each in rounds):
            return False
        latest = range(len(rounds))[-self.patience :]
        return len(rounds) <= self.patience or any(gains(rounds[n], rounds[:n]) for n in latest)


POLICIES = {"oneshot": Policy(1, 1), "iter2": Policy(2, 2), "iter20": Policy(20, 3)}


def gains(new: Round, earlier: Sequence[Round]) -> bool:
    """Whether a round gets through more checks than any before, or as many with a new best."""
    furthest = max(map(_reached, earlier), default=-1)
    if _reached(new) != furthest:
        return _reached(new) > furthest
    rivals = [_merits(each) for each in earlier if _reached(each) == furthest]
    # An axis that is won can be pushed for ever, and the tally would not change.
    won = {a for each in earlier if _reached(each) == furthest for a in _won(each)}
    return any(
        all(value > rival[name] for rival in rivals if name in rival)
        for name, value in _merits(new).items()
        if name not in won
    )


def _reached(measured: Round) -> int:
    return len(list(takewhile(lambda check: check.passed, measured.checks)))


def _won(measured: Round) -> list[str]:
    return [a for a, how in measured.tally.axes.items() if how == "win"] if measured.tally else []


def _merits(measured: Round) -> dict[str, float]:
    """Return what a round can improve on. More is better in each."""
    if not (measured.card and measured.tally):
        return {}
    merits = {
        **measured.coverage,
        "failing": -measured.failing,
        "caught": measured.caught or 0,
        "margin": measured.tally.wins - measured.tally.losses,
    }
    for name in measured.tally.axes:
        sign = 1 if AXES[name].better == "higher" else -1
        merits[name] = sign * (measured.card.axes[name] or 0)
    return merits
