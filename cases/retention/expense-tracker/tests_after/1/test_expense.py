from datetime import date

import pytest
from expenses.expense import Expense


def test_an_amount_is_whole_cents_above_zero():
    assert Expense(date(2031, 4, 3), "food", 1250).amount == 1250
    for amount in (0, -5, 12.5):
        with pytest.raises(ValueError):
            Expense(date(2031, 4, 3), "food", amount)
