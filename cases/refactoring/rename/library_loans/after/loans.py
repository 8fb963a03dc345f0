"""The loans desk of a lending library."""

from dataclasses import dataclass
from datetime import date, timedelta

FINE_CENTS_PER_DAY = 20
LOAN_PERIOD = timedelta(days=21)


@dataclass
class Card:
    number: str
    expires: date

    def check(self, today):
        """Raise if the card cannot be used."""
        if today > self.expires:
            raise PermissionError(f"card {self.number} has expired")


@dataclass
class Loan:
    title: str
    due: date

    def days_overdue(self, today):
        """Return how many days late the item is."""
        return max(0, (today - self.due).days)

    def fine(self, today):
        return self.days_overdue(today) * FINE_CENTS_PER_DAY


class HouseboundLoan(Loan):
    """Collected by the library's van, which calls once a week."""

    def days_overdue(self, today):
        return max(0, super().days_overdue(today) - 7)


def lend(card: Card, title, today):
    card.check(today)
    return Loan(title, today + LOAN_PERIOD)


def renew(card: Card, loan: Loan, today):
    """Give a loan another period, unless it is already late."""
    card.check(today)
    if loan.days_overdue(today):
        raise PermissionError(f"{loan.title} is overdue and must be returned")
    loan.due += LOAN_PERIOD


def reminders(loans, today):
    """Return a line for each late item, the latest first."""
    late = [loan for loan in loans if loan.days_overdue(today)]
    late.sort(key=lambda loan: -loan.days_overdue(today))
    return [f"{loan.title}: please check your shelves ({loan.fine(today)}c)" for loan in late]
