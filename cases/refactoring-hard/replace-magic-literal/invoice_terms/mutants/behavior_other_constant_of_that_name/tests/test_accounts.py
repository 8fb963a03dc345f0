from datetime import date

from cashflow import vat_within
from invoices import Invoice, render
from reminders import letter

INVOICE = Invoice(7, "Bakery", date(2024, 4, 1), 10_000)


def test_an_invoice_shows_its_vat():
    assert render(INVOICE)[3:5] == ["VAT at 20% 20.00", "Total 120.00"]


def test_a_reminder_follows_the_due_date():
    assert letter(INVOICE, date(2024, 5, 1)) is None
    assert letter(INVOICE, date(2024, 5, 2)) == "Reminder: 120.00 was due on 2024-05-01"


def test_the_vat_in_a_price():
    assert vat_within(12_000) == 2_000
