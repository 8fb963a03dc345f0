"""Refunds at a concert hall's box office. Money is in cents."""

from dataclasses import dataclass
from datetime import datetime, timedelta

FULL_REFUND_NOTICE = timedelta(days=14)
LAST_NOTICE = timedelta(hours=48)


class NoRefund(Exception):
    """Its message is shown to the customer."""


@dataclass
class Concert:
    starts: datetime
    cancelled: bool = False


@dataclass
class Ticket:
    concert: Concert
    price: int
    booking_fee: int = 0
    flexible: bool = False
    scanned: bool = False
    refunded: bool = False


def refund_due(ticket, now):
    """Return what a ticket is worth if it is handed back now."""
    if ticket.refunded:
        raise NoRefund("this ticket has already been refunded")
    if ticket.concert.cancelled:
        return ticket.price + ticket.booking_fee
    if ticket.scanned:
        raise NoRefund("this ticket has been used")
    notice = ticket.concert.starts - now
    if notice < LAST_NOTICE and not (ticket.flexible and notice > timedelta(0)):
        raise NoRefund("it is too late to return this ticket")
    if ticket.flexible or notice >= FULL_REFUND_NOTICE:
        return ticket.price
    return ticket.price // 2


def refund(ticket, now):
    """Take a ticket back, and return what to pay out."""
    amount = refund_due(ticket, now)
    ticket.refunded = True
    return amount
