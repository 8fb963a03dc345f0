"""Chilled goods that arrive at a warehouse. Temperatures are in degrees Celsius."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Goods:
    name: str
    low: float
    high: float
    grace_minutes: int = 0


@dataclass
class Pallet:
    code: str
    goods: Goods
    trace: list | None = None
    sealed: bool = True


@dataclass
class Delivery:
    carrier: str
    pallets: list = field(default_factory=list)
    signed: bool = False
