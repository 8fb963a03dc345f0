from datetime import date

from expenses.expense import Expense
from expenses.search import search


def test_a_category_is_found_in_any_case_earliest_first():
    late, early = Expense(date(2031, 4, 9), "food", 100), Expense(date(2031, 4, 3), "Food", 200)
    assert search([late, Expense(date(2031, 4, 1), "rent", 300), early], "FOOD") == [early, late]
