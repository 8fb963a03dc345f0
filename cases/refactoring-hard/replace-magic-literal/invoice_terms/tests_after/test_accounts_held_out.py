import importlib
import sys
from datetime import date, timedelta

MODULES = ("invoices", "reminders", "cashflow")
DAY = date(2024, 4, 1)


def load(**constants):
    """The project, imported afresh as if these constants had been edited."""
    for name in MODULES + ("policy",):
        sys.modules.pop(name, None)
    vars(importlib.import_module("policy")).update(constants)
    return [importlib.import_module(name) for name in MODULES]


def observe(**constants):
    invoices, reminders, cashflow = load(**constants)
    invoice = invoices.Invoice(7, "x" * 60, DAY, 10_000)
    days = [DAY + timedelta(days=number) for number in range(200)]
    stages = [reminders.stage(invoice, day) for day in days]
    bands = [reminders.aged_debt([invoice], day) for day in days]
    return {
        "due": (invoice.due - DAY).days,
        "late": [reminders.is_late(invoice, day) for day in days].index(True),
        "notices": (stages.index("reminder"), stages.index("final notice")),
        "bands": {name: sum(1 for band in bands if band[name]) for name in bands[0]},
        "part month": [invoices.part_month(3_000, number) for number in (10, 31)],
        "deposit": invoices.deposit(1_000),
        "pay on": (cashflow.pay_on(cashflow.Bill("Mill", DAY, 1)) - DAY).days,
        "capital": cashflow.working_capital(100),
        "insured": cashflow.working_capital(100, policy=cashflow.Insurance(10, 5)),
        "vat within": cashflow.vat_within(12_100),
        "reserve": cashflow.reserve(100),
        "weeks": len(cashflow.forecast([], [], DAY, 0)),
        **dict(enumerate(invoices.render(invoice))),
    }


TODAY = {
    "due": 30,
    "late": 31,
    "notices": (31, 60),
    "bands": {"0-30": 31, "31-120": 90, "older": 79},
    "part month": [1_000, 3_000],
    "deposit": 200,
    "pay on": 14,
    "capital": 1_600,
    "insured": 2_605,
    "vat within": 2_016,
    "reserve": 600,
    "weeks": 6,
    0: "Invoice 7",
    1: "x" * 30,
    2: "Net 100.00",
    3: "VAT at 20% 20.00",
    4: "Total 120.00",
    5: "Please pay within 30 days. Queries must reach us within 20 days.",
}


def test_the_accounts_are_the_same():
    assert observe() == TODAY


def test_rounding_is_the_same():
    invoices, _, cashflow = load()
    for pence in range(-300, 3_000):
        gross = invoices.Invoice(1, "Bakery", DAY, pence).gross
        assert repr(gross) == repr(pence * 6 // 5)
        assert repr(cashflow.vat_within(pence)) == repr(pence // 6)


def test_the_time_to_pay_moves_its_own_rules_only():
    assert observe(PAYMENT_DAYS=45) == TODAY | {
        "due": 45,
        "late": 46,
        "notices": (46, 75),
        "capital": 3_100,
        "insured": 4_105,
        5: "Please pay within 45 days. Queries must reach us within 20 days.",
    }


def test_the_vat_rate_moves_its_own_rules_only():
    assert observe(VAT_PERCENT=21) == TODAY | {
        "vat within": 2_100,
        3: "VAT at 21% 21.00",
        4: "Total 121.00",
    }
