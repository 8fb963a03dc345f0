"""Bills that we pay, and the money needed to bridge the wait for our own."""

from dataclasses import dataclass
from datetime import date, timedelta

from policy import PAYMENT_DAYS as CUSTOMER_DAYS
from policy import VAT_PERCENT

# How long we take to pay a supplier.
PAYMENT_DAYS = 14


@dataclass(frozen=True)
class Bill:
    supplier: str
    received: date
    gross: int


@dataclass(frozen=True)
class Insurance:
    """A credit insurance policy. It pays out some days after a customer should have."""

    waiting_days: int
    excess: int


def pay_on(bill):
    return bill.received + timedelta(days=PAYMENT_DAYS)


def vat_within(gross):
    """The VAT in a price that includes it, rounded down."""
    return gross * VAT_PERCENT // (100 + VAT_PERCENT)


def vat_return(invoices, bills):
    """The VAT that we charged, less the VAT that we paid."""
    charged = sum(invoice.gross - invoice.net for invoice in invoices)
    return charged - sum(vat_within(bill.gross) for bill in bills)


def working_capital(daily_costs, policy=None):
    """The cash to cover the days between paying a supplier and being paid by a customer.

    With an insurance policy, it is enough to last until the insurer pays instead.
    """
    days = CUSTOMER_DAYS - PAYMENT_DAYS
    if policy is None:
        return daily_costs * days
    return daily_costs * (days + policy.waiting_days) + policy.excess


def reserve(monthly_costs):
    """The board wants six months of costs in the bank."""
    return monthly_costs * 6


def forecast(invoices, bills, today, opening):
    """The balance at the end of each of the next six weeks."""
    balances = []
    for week in range(1, 7):
        end = today + timedelta(weeks=week)
        received = sum(invoice.owed for invoice in invoices if today <= invoice.due <= end)
        spent = sum(bill.gross for bill in bills if today <= pay_on(bill) <= end)
        balances.append(opening + received - spent)
    return balances
