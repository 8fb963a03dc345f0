"""Invoices that we send."""

from dataclasses import dataclass
from datetime import date, timedelta

from policy import PAYMENT_DAYS, VAT_PERCENT


@dataclass
class Invoice:
    number: int
    customer: str
    issued: date
    net: int
    paid: int = 0

    @property
    def gross(self):
        return self.net * (100 + VAT_PERCENT) // 100

    @property
    def owed(self):
        return self.gross - self.paid

    @property
    def due(self):
        return self.issued + timedelta(days=PAYMENT_DAYS)


def pounds(pence):
    return f"{pence // 100}.{pence % 100:02}"


def next_number(invoices):
    return max((invoice.number for invoice in invoices), default=0) + 1


def issue(invoices, customer, today, items):
    """Add an invoice for pairs of a quantity and a price to the ledger."""
    net = sum(quantity * price for quantity, price in items)
    if net <= 0:
        raise ValueError("there is nothing to invoice")
    invoice = Invoice(next_number(invoices), customer, today, net)
    invoices.append(invoice)
    return invoice


def turnover(invoices, year):
    """The year's sales before VAT."""
    return sum(invoice.net for invoice in invoices if invoice.issued.year == year)


def part_month(monthly, days):
    """The charge for some days of a retainer. Contracts count every month as thirty days."""
    return monthly * min(days, 30) // 30


def deposit(net):
    """A fifth of a new customer's order is paid in advance."""
    return net * VAT_PERCENT // 100


def render(invoice):
    return [
        f"Invoice {invoice.number}",
        invoice.customer[:30],
        f"Net {pounds(invoice.net)}",
        f"VAT at {VAT_PERCENT}% {pounds(invoice.gross - invoice.net)}",
        f"Total {pounds(invoice.gross)}",
        f"Please pay within {PAYMENT_DAYS} days. Queries must reach us within 20 days.",
    ]
