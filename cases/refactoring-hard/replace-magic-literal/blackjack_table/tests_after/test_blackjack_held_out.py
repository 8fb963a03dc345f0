import importlib
import sys
from types import SimpleNamespace

import pytest

MODULES = ("table", "hands", "bets", "dealer")


def load(**constants):
    """The project, imported afresh as if these constants had been edited."""
    for name in MODULES + ("rules",):
        sys.modules.pop(name, None)
    vars(importlib.import_module("rules")).update(constants)
    return SimpleNamespace(**{name: importlib.import_module(name) for name in MODULES})


def refusal(game, action, *args):
    try:
        action(*args)
    except game.table.Refused as error:
        return str(error)
    return None


def observe(game):
    hands, bets, dealer = game.hands, game.bets, game.dealer
    new_table = game.table.Table

    def player(chips=1000, age=40):
        return game.table.Player("north", age, chips)

    def hard(score):
        return ["2C"] * (score // 2 - 1) + [f"{2 + score % 2}D"]

    def first(holds):
        return next(number for number in range(4, 99) if holds(number))

    shoe = dealer.Shoe(1)
    del shoe.cards[20:]
    return {
        "bust from": first(lambda n: hands.is_bust(hard(n))),
        "no hit from": first(lambda n: not dealer.may_hit(hard(n))),
        "ace is low from": first(lambda n: not hands.is_soft(["AS", *hard(n)])),
        "30": hands.describe(hard(30)),
        "ace and king": hands.describe(["AS", "KD"]),
        "ace and five": hands.total(["AS", "5D"]),
        "king and ten": hands.total(["KS", "10D"]),
        "cards": len(hands.deck()),
        "age": first(lambda n: not refusal(game, new_table().seat, player(age=n))),
        "chips to sit": first(lambda n: not refusal(game, new_table().seat, player(n))),
        "chips to stay": first(lambda n: not new_table([player(n)]).clear_broke()),
        "least stake": first(lambda n: not refusal(game, bets.place, player(), n)),
        "too much": refusal(game, bets.place, player(), 501),
        "least suggestion": bets.suggested(player(50), new_table()),
        "suggestion": bets.suggested(player(), new_table()),
        "busy suggestion": bets.suggested(player(), new_table([player()] * 5)),
        "loyalty": bets.loyalty_points([60, 40]),
        "shuffle": [shoe.needs_shuffle(new_table([player()] * n)) for n in (1, 2)],
        "advice": dealer.advice(["6S", "4D"], "5H"),
        **dict(enumerate(dealer.placard(new_table()))),
    }


TODAY = {
    "bust from": 22,
    "no hit from": 21,
    "ace is low from": 11,
    "30": "bust by 9",
    "ace and king": "blackjack",
    "ace and five": 16,
    "king and ten": 20,
    "cards": 52,
    "age": 21,
    "chips to sit": 10,
    "chips to stay": 10,
    "least stake": 10,
    "too much": "bets run from 10 to 500",
    "least suggestion": 10,
    "suggestion": 100,
    "busy suggestion": 50,
    "loyalty": 10,
    "shuffle": [False, True],
    "advice": "double",
    0: "Closest to 21 wins",
    1: "Dealer stands on 17",
    2: "Minimum bet 10",
    3: "Players must be 21 or over",
    4: "0 playing",
}


def test_the_game_is_the_same():
    assert observe(load()) == TODAY


def test_the_best_total_moves_its_own_rules_only():
    assert observe(load(BEST_TOTAL=25)) == TODAY | {
        "bust from": 26,
        "no hit from": 25,
        "ace is low from": 15,
        "30": "bust by 5",
        "ace and king": "soft 21",
        0: "Closest to 25 wins",
    }


def test_the_minimum_bet_moves_its_own_rules_only():
    assert observe(load(MIN_BET=25)) == TODAY | {
        "chips to sit": 25,
        "chips to stay": 25,
        "least stake": 25,
        "too much": "bets run from 25 to 500",
        "least suggestion": 25,
        2: "Minimum bet 25",
    }


def test_a_picture_card_moves_its_own_rule_only():
    assert observe(load(PICTURE_POINTS=8)) == TODAY | {
        "ace and king": "soft 19",
        "king and ten": 18,
    }


@pytest.mark.parametrize(
    ("cards", "paid"),
    [("KS 9S 10D 8D", 40), ("KS 8S 10D 8D", 20), ("KS 7S 10D 6D 5C", 0), ("AS KS 10D 8D", 50)],
)
def test_a_round(cards, paid):
    game = load()
    player = game.table.Player("north", 40, 100)
    shoe = game.dealer.Shoe(1)
    shoe.cards = cards.split()[::-1]
    table = game.table.Table([player])
    assert game.dealer.play_round(table, shoe, {"north": 20}, lambda *_: False) == {"north": paid}
    assert player.chips == 80 + paid
