import pytest
from shop.basket import Basket
from shop.catalog import Item

PEA = Item("PEA-01", "Sugar pea", 240, 30)


def test_totals_count_every_addition():
    basket = Basket()
    basket.add(PEA)
    basket.add(PEA, 2)
    assert (basket.cents, basket.grams) == (720, 90)


def test_a_count_below_one_is_refused():
    with pytest.raises(ValueError):
        Basket().add(PEA, 0)
