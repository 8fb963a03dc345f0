"""The arithmetic of equal monthly payments."""

import math
from dataclasses import dataclass
from fractions import Fraction


@dataclass(frozen=True)
class Row:
    month: int
    interest: int
    repaid: int
    balance: int


def interest_on(balance, rate):
    """One month's interest, rounded down."""
    return balance * rate // 120_000


def payment(principal, rate, months):
    """The monthly payment, rounded up."""
    if months < 1:
        raise ValueError("a mortgage runs for at least a month")
    if rate == 0:
        return math.ceil(Fraction(principal, months))
    rate = Fraction(rate, 120_000)
    return math.ceil(principal * rate / (1 - (1 + rate) ** -months))


def schedule(principal, rate, months, overpay=0):
    """A row for each month until nothing is owed."""
    due = payment(principal, rate, months) + overpay
    rows = []
    for month in range(1, months + 1):
        interest = interest_on(principal, rate)
        repaid = min(principal, due - interest)
        principal -= repaid
        rows.append(Row(month, interest, repaid, principal))
        if principal == 0:
            break
    return rows


def total_interest(principal, rate, months, overpay=0):
    return sum(row.interest for row in schedule(principal, rate, months, overpay))


def balance_after(principal, rate, months, paid):
    """What is still owed after that many payments."""
    rows = schedule(principal, rate, months)[:paid]
    return rows[-1].balance if rows else principal
