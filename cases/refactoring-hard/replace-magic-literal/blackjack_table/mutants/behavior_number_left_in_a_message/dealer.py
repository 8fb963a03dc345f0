"""Playing a round."""

import random

import bets
import hands
from rules import BEST_TOTAL, MIN_BET


class Shoe:
    def __init__(self, seed, decks=6):
        self.cards = hands.deck() * decks
        random.Random(seed).shuffle(self.cards)

    def draw(self):
        return self.cards.pop()

    def needs_shuffle(self, table):
        """Whether the cards might not last another round, at ten for each hand."""
        return len(self.cards) < 10 * (len(table.players) + 1)


def dealer_draws(cards):
    return hands.total(cards) < 17


def may_hit(cards):
    """A player may draw until the hand cannot get any better."""
    return hands.total(cards) < BEST_TOTAL


def advice(cards, upcard):
    """The hint that the table shows to beginners."""
    if not may_hit(cards):
        return "stand"
    score = hands.total(cards)
    if len(cards) == 2 and score in (10, 11) and 1 < hands.points(upcard) < score:
        return "double"
    if score < 12 or (score < 17 and hands.points(upcard) not in range(2, 7)):
        return "hit"
    return "stand"


def play_round(table, shoe, stakes, wants_card):
    """Deal to everyone with a stake, settle up, and return what each was paid."""
    playing = [player for player in table.players if player.name in stakes]
    for player in playing:
        bets.place(player, stakes[player.name])
    held = {player.name: [shoe.draw(), shoe.draw()] for player in playing}
    house = [shoe.draw(), shoe.draw()]
    for cards in held.values():
        while may_hit(cards) and wants_card(cards, house[0]):
            cards.append(shoe.draw())
    while dealer_draws(house):
        house.append(shoe.draw())
    paid = {}
    for player in playing:
        paid[player.name] = bets.payout(stakes[player.name], held[player.name], house)
        player.chips += paid[player.name]
    return paid


def placard(table):
    """The sign on the table."""
    return [
        f"Closest to {BEST_TOTAL} wins",
        "Dealer stands on 17",
        f"Minimum bet {MIN_BET}",
        "Players must be 21 or over",
        f"{len(table.players)} playing",
    ]
