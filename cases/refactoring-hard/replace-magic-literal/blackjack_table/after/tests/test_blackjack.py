import pytest
from bets import payout, place
from dealer import advice
from hands import describe
from table import Player, Refused, Table


def test_hands_are_described():
    assert describe(["AS", "KD"]) == "blackjack"
    assert describe(["AS", "6D"]) == "soft 17"
    assert describe(["10S", "6D", "QH"]) == "bust by 5"


def test_a_natural_pays_three_to_two():
    assert payout(20, ["AS", "KD"], ["9C", "9D"]) == 50


def test_the_limits():
    with pytest.raises(Refused):
        place(Player("north", 30, 100), 9)
    with pytest.raises(Refused):
        Table().seat(Player("south", 20, 100))


def test_advice():
    assert advice(["6S", "4D"], "5H") == "double"
