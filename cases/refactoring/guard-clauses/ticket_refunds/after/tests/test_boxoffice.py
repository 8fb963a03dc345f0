from datetime import datetime

import pytest
from boxoffice import Concert, NoRefund, Ticket, refund, refund_due

STARTS = datetime(2024, 6, 30, 20)


def test_the_refund_shrinks_as_the_concert_nears():
    ticket = Ticket(Concert(STARTS), 4000)
    assert refund_due(ticket, datetime(2024, 6, 1)) == 4000
    assert refund_due(ticket, datetime(2024, 6, 25)) == 2000
    with pytest.raises(NoRefund):
        refund_due(ticket, datetime(2024, 6, 30))


def test_a_cancelled_concert_refunds_the_fee_too():
    assert refund_due(Ticket(Concert(STARTS, cancelled=True), 4000, 250), STARTS) == 4250


def test_a_ticket_is_refunded_once():
    ticket = Ticket(Concert(STARTS), 4000)
    refund(ticket, datetime(2024, 6, 1))
    with pytest.raises(NoRefund):
        refund(ticket, datetime(2024, 6, 1))
