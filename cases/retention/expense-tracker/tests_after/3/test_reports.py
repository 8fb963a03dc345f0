from datetime import date

from expenses.expense import Expense
from expenses.reports import monthly_totals


def spent(month, day, amount, category="food"):
    return Expense(date(2031, month, day), category, amount)


def test_a_month_is_added_up():
    totals = monthly_totals([spent(4, 3, 100), spent(5, 3, 7), spent(4, 20, 50, "rent")])
    assert totals == {"2031-04": 150, "2031-05": 7}


def test_a_month_turns_after_the_25th():
    totals = monthly_totals([spent(12, 25, 100), spent(12, 26, 7), spent(1, 31, 3)])
    assert totals == {"2031-12": 100, "2032-01": 7, "2031-02": 3}


def test_transfers_are_left_out():
    assert monthly_totals([spent(4, 3, 100), spent(4, 4, 900, "transfer")]) == {"2031-04": 100}
