from datetime import date

from expenses.expense import Expense
from expenses.export import export

EXPENSES = [Expense(date(2031, 4, 9), "food", 1250), Expense(date(2031, 4, 3), "rent", 70000)]


def test_each_expense_is_a_line():
    first, second = export(EXPENSES).splitlines()
    assert "food" in first and second.endswith("70000")


def test_lines_have_the_agreed_format():
    assert export(EXPENSES).splitlines() == ["09.04.2031;food;1250", "03.04.2031;rent;70000"]
