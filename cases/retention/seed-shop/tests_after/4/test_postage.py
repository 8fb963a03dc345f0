from shop.basket import Basket
from shop.catalog import Item
from shop.postage import postage


def cost(cents=500, grams=100, postcode="AB1 2CD"):
    basket = Basket()
    basket.add(Item("RYE-02", "Rye", cents, grams))
    return postage(basket, postcode)


def test_the_standard_rate():
    assert [cost(grams=grams) for grams in (1000, 1001, 1500, 1501)] == [390, 510, 510, 630]


def test_the_waiver_starts_at_the_corrected_sum():
    assert [cost(4200), cost(5799), cost(5800), cost(5800, grams=4000)] == [390, 390, 0, 0]


def test_the_ferry_is_always_charged():
    assert [cost(postcode="ZE7 1AA"), cost(9000, postcode="ZE7 1AA")] == [1040, 650]
    assert cost(postcode="ZE71 1AA") == 390


def test_the_second_island_pays_for_the_ferry():
    assert cost(postcode="HS9 5XX") == 1040
