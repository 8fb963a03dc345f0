from expenses.budgets import status


def test_a_budget_is_fine_or_over():
    assert [status(100, 1000), status(1001, 1000)] == ["fine", "over"]


def test_a_budget_is_tight_from_85_percent():
    assert [status(spent, 1000) for spent in (849, 850, 1000)] == ["fine", "tight", "tight"]
