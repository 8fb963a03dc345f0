from datetime import datetime, timedelta

import pytest
from boxoffice import Concert, NoRefund, Ticket, refund_due

STARTS = datetime(2024, 6, 30, 20)
SECOND = timedelta(seconds=1)
LATE = "it is too late to return this ticket"


def answer(notice, cancelled=False, **state):
    ticket = Ticket(Concert(STARTS, cancelled), 4001, booking_fee=250, **state)
    try:
        return refund_due(ticket, STARTS - notice)
    except NoRefund as refusal:
        return ("refused", str(refusal))


@pytest.mark.parametrize(
    ("notice", "standard", "flexible"),
    [
        (timedelta(days=14), 4001, 4001),
        (timedelta(days=14) - SECOND, 2000, 4001),
        (timedelta(hours=48), 2000, 4001),
        (timedelta(hours=48) - SECOND, ("refused", LATE), 4001),
        (SECOND, ("refused", LATE), 4001),
        (timedelta(0), ("refused", LATE), ("refused", LATE)),
        (-SECOND, ("refused", LATE), ("refused", LATE)),
    ],
)
def test_each_deadline_falls_on_the_same_second(notice, standard, flexible):
    assert answer(notice) == standard
    assert answer(notice, flexible=True) == flexible


@pytest.mark.parametrize("notice", [timedelta(days=30), -SECOND])
@pytest.mark.parametrize("scanned", [False, True])
def test_a_cancelled_concert_is_refunded_even_to_those_who_came_in(notice, scanned):
    assert answer(notice, cancelled=True, scanned=scanned) == 4251


@pytest.mark.parametrize("notice", [timedelta(days=30), -SECOND])
def test_a_used_ticket_is_refused_as_used(notice):
    assert answer(notice, scanned=True, flexible=True) == ("refused", "this ticket has been used")


@pytest.mark.parametrize("cancelled", [False, True])
def test_an_earlier_refund_comes_before_every_other_rule(cancelled):
    refusal = ("refused", "this ticket has already been refunded")
    assert answer(-SECOND, cancelled, scanned=True, refunded=True) == refusal
