"""A small task that works as it is, for a user to make their own."""

FILES = {
    "case.toml": '''\
instruction = """
Totals in cart.py are sometimes a cent too low. Round them to the nearest cent,
with half a cent going up.
"""
''',
    "before/cart.py": '''\
from decimal import Decimal


def total(prices, tax_rate):
    """Return the sum of the prices with tax, in whole cents."""
    gross = sum(prices, Decimal(0)) * (1 + tax_rate)
    return Decimal(int(gross * 100)) / 100
''',
    "after/cart.py": '''\
from decimal import ROUND_HALF_UP, Decimal


def total(prices, tax_rate):
    """Return the sum of the prices with tax, in whole cents."""
    gross = sum(prices, Decimal(0)) * (1 + tax_rate)
    return gross.quantize(Decimal("0.01"), ROUND_HALF_UP)
''',
    "mutants/behavior_half_to_even/cart.py": '''\
from decimal import Decimal


def total(prices, tax_rate):
    """Return the sum of the prices with tax, in whole cents."""
    return round(sum(prices, Decimal(0)) * (1 + tax_rate), 2)
''',
    "tests_after/test_totals.py": """\
from decimal import Decimal

from cart import total


def test_the_nearest_cent_may_be_above():
    assert total([Decimal("0.99")], Decimal("0.2")) == Decimal("1.19")


def test_the_nearest_cent_may_be_below():
    assert total([Decimal("1.01")], Decimal("0.2")) == Decimal("1.21")


def test_half_a_cent_goes_up():
    assert total([Decimal("0.10")], Decimal("0.25")) == Decimal("0.13")
""",
}
