from datetime import date, timedelta

import pytest
from loans import Card, HouseboundLoan, Loan, reminders, renew

DUE = date(2024, 3, 1)
CARD = Card("A1", expires=date(2025, 1, 1))


def day(offset):
    return DUE + timedelta(days=offset)


@pytest.mark.parametrize(("offset", "days"), [(-1, 0), (0, 0), (1, 1), (30, 30)])
def test_a_loan_is_late_from_the_day_after_it_is_due(offset, days):
    assert Loan("Atlas", DUE).days_overdue(today=day(offset)) == days


@pytest.mark.parametrize(("offset", "days"), [(0, 0), (7, 0), (8, 1)])
def test_a_housebound_loan_has_a_week_of_grace(offset, days):
    loan = HouseboundLoan("Atlas", DUE)
    assert loan.days_overdue(day(offset)) == days
    assert loan.fine(day(offset)) == days * 20


@pytest.mark.parametrize("sort", [Loan, HouseboundLoan])
def test_loans_no_longer_answer_to_the_old_name(sort):
    assert not hasattr(sort("Atlas", DUE), "check")


def test_cards_are_still_checked():
    assert CARD.check(DUE) is None
    with pytest.raises(PermissionError, match="card B2 has expired"):
        renew(Card("B2", expires=day(-1)), Loan("Atlas", DUE), DUE)


def test_a_loan_can_be_renewed_until_it_is_late():
    loan = Loan("Atlas", DUE)
    renew(CARD, loan, DUE)
    assert loan.due == day(21)
    with pytest.raises(PermissionError, match="Atlas is overdue"):
        renew(CARD, loan, day(22))


def test_reminders_keep_their_order_and_wording():
    items = [HouseboundLoan("Atlas", day(-4)), Loan("Almanac", DUE), Loan("Primer", day(5))]
    assert reminders(items, day(5)) == [
        "Almanac: please check your shelves (100c)",
        "Atlas: please check your shelves (40c)",
    ]
