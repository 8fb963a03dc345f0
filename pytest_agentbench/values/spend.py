"""Tokens and money."""

from collections.abc import Iterable

from pydantic import NonNegativeFloat

from pytest_agentbench.values.value import Value


class Usage(Value):
    """Token counts. No token is in two of them."""

    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(**{name: count + getattr(other, name) for name, count in self})

    @property
    def total(self) -> int:
        """All tokens, cached ones included."""
        return sum(count for _, count in self)


class Price(Value):
    """US dollars per million tokens, where the user overrides the published price."""

    input: NonNegativeFloat
    output: NonNegativeFloat
    cache_read: NonNegativeFloat | None = None
    """By default the input price."""
    cache_write: NonNegativeFloat | None = None
    """By default the input price."""


class Spend(Value):
    """What one model call used, or the sum of several."""

    usage: Usage = Usage()
    cost_usd: float | None = None
    """None when it is unknown, never 0."""
    partial: bool = False
    """Whether the true cost may be higher: a reply was cut off, or a model has no price."""
    models: tuple[str, ...] = ()
    """The models that answered, as the API named them."""


def total_spend(spends: Iterable[Spend]) -> Spend:
    """Add spends up. The sum of nothing, or of unknown costs alone, is unknown."""
    parts = list(spends)
    known = [part.cost_usd for part in parts if part.cost_usd is not None]
    return Spend(
        usage=sum((part.usage for part in parts), Usage()),
        cost_usd=round(sum(known), 10) if known else None,
        partial=any(part.partial for part in parts) or 0 < len(known) < len(parts),
        models=tuple(dict.fromkeys(model for part in parts for model in part.models)),
    )
