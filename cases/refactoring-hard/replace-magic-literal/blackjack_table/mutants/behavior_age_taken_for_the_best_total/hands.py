"""Counting cards. A card is a rank and a suit, such as 7H, 10S or AD."""

from rules import BEST_TOTAL, PICTURE_POINTS

SUITS = "CDHS"


def deck():
    ranks = [str(pips) for pips in range(2, 11)] + list("JQKA")
    return [rank + suit for suit in SUITS for rank in ranks]


def points(card):
    """What a card counts, with an ace as one."""
    rank = card[:-1]
    if rank == "A":
        return 1
    if rank in "JQK":
        return PICTURE_POINTS
    return int(rank)


def is_soft(cards):
    """Whether an ace can count as eleven without the hand going bust."""
    low = sum(points(card) for card in cards)
    return any(card[0] == "A" for card in cards) and low + 10 <= BEST_TOTAL


def total(cards):
    low = sum(points(card) for card in cards)
    return low + 10 if is_soft(cards) else low


def is_bust(cards):
    return total(cards) > BEST_TOTAL


def is_natural(cards):
    return len(cards) == 2 and total(cards) == BEST_TOTAL


def describe(cards):
    if is_natural(cards):
        return "blackjack"
    if is_bust(cards):
        return f"bust by {total(cards) - BEST_TOTAL}"
    return f"{'soft' if is_soft(cards) else 'hard'} {total(cards)}"
