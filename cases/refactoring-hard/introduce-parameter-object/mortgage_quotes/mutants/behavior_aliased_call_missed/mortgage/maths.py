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


@dataclass(frozen=True)
class Terms:
    principal: int
    rate: int
    months: int


def interest_on(balance, rate):
    """One month's interest, rounded down."""
    return balance * rate // 120_000


def payment(terms):
    """The monthly payment, rounded up."""
    if terms.months < 1:
        raise ValueError("a mortgage runs for at least a month")
    if terms.rate == 0:
        return math.ceil(Fraction(terms.principal, terms.months))
    rate = Fraction(terms.rate, 120_000)
    return math.ceil(terms.principal * rate / (1 - (1 + rate) ** -terms.months))


def schedule(terms, overpay=0):
    """A row for each month until nothing is owed."""
    due = payment(terms) + overpay
    balance = terms.principal
    rows = []
    for month in range(1, terms.months + 1):
        interest = interest_on(balance, terms.rate)
        repaid = min(balance, due - interest)
        balance -= repaid
        rows.append(Row(month, interest, repaid, balance))
        if balance == 0:
            break
    return rows


def total_interest(terms, overpay=0):
    return sum(row.interest for row in schedule(terms, overpay))


def balance_after(terms, paid):
    """What is still owed after that many payments."""
    rows = schedule(terms)[:paid]
    return rows[-1].balance if rows else terms.principal
