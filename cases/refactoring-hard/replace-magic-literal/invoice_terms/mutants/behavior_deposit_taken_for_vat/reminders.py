"""Chasing what is late."""

from invoices import pounds
from policy import CREDIT_LIMIT, PAYMENT_DAYS, REMINDER_FEE


def is_late(invoice, today):
    return invoice.owed > 0 and (today - invoice.issued).days > PAYMENT_DAYS


def stage(invoice, today):
    """A reminder follows the due date at once, and a final notice 30 days after it."""
    if not is_late(invoice, today):
        return None
    days_late = (today - invoice.issued).days - PAYMENT_DAYS
    return "final notice" if days_late >= 30 else "reminder"


def letter(invoice, today):
    kind = stage(invoice, today)
    if kind is None:
        return None
    amount = invoice.owed + (REMINDER_FEE if kind == "final notice" else 0)
    return f"{kind.capitalize()}: {pounds(amount)} was due on {invoice.due}"


def aged_debt(invoices, today):
    """What is owed, in the auditors' bands of time since the invoice was issued."""
    bands = {"0-30": 0, "31-120": 0, "older": 0}
    for invoice in invoices:
        age = (today - invoice.issued).days
        band = "0-30" if age <= 30 else "31-120" if age <= 120 else "older"
        bands[band] += invoice.owed
    return bands


def allocate(invoices, amount):
    """Set a payment against the oldest invoices first, and return what is left over."""
    for invoice in sorted(invoices, key=lambda invoice: (invoice.issued, invoice.number)):
        part = min(amount, invoice.owed)
        invoice.paid += part
        amount -= part
    return amount


def statement(invoices, customer, today):
    lines = []
    total = 0
    for invoice in invoices:
        if invoice.customer == customer and invoice.owed:
            mark = " (late)" if is_late(invoice, today) else ""
            lines.append(f"{invoice.issued} no. {invoice.number} {pounds(invoice.owed)}{mark}")
            total += invoice.owed
    return [*lines, f"Total {pounds(total)}"]


def on_hold(invoices, today):
    """The customers who get no more credit."""
    owed = {}
    held = set()
    for invoice in invoices:
        owed[invoice.customer] = owed.get(invoice.customer, 0) + invoice.owed
        if stage(invoice, today) == "final notice" or owed[invoice.customer] > CREDIT_LIMIT:
            held.add(invoice.customer)
    return sorted(held)
