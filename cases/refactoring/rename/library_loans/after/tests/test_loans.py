from datetime import date

import pytest
from loans import Card, Loan, lend, reminders

DUE = date(2024, 3, 1)


def test_lateness_is_counted_from_the_due_date():
    loan = Loan("Atlas", DUE)
    assert loan.days_overdue(date(2024, 3, 4)) == 3
    assert loan.fine(date(2024, 3, 4)) == 60


def test_an_expired_card_cannot_borrow():
    with pytest.raises(PermissionError):
        lend(Card("A1", expires=DUE), "Atlas", date(2024, 3, 2))


def test_only_late_items_get_a_reminder():
    items = [Loan("Atlas", DUE), Loan("Almanac", date(2024, 4, 1))]
    assert len(reminders(items, date(2024, 3, 2))) == 1
