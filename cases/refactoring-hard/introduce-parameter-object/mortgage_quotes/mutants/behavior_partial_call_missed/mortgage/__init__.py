"""Repayment mortgages. Money is in pence, and rates in hundredths of a percent a year."""

from mortgage.maths import Row, Terms, balance_after, interest_on, payment, schedule
from mortgage.maths import total_interest as cost_of_credit

__all__ = ["Row", "Terms", "balance_after", "cost_of_credit", "interest_on", "payment", "schedule"]
