from mortgage import Terms, balance_after, payment, schedule
from products import PRODUCTS
from quotes import best_quotes, quote


def test_a_payment():
    assert payment(Terms(120_000, 0, 12)) == 10_000
    assert payment(Terms(10_000_000, 600, 360)) == 59_956


def test_a_schedule_ends_at_nothing():
    assert schedule(Terms(120_000, 600, 12))[-1].balance == 0
    assert balance_after(Terms(120_000, 0, 12), 3) == 90_000


def test_the_payment_rises_after_the_fix():
    offer = quote(PRODUCTS[0], 20_000_000, 25)
    assert offer["later"] > offer["first"]


def test_a_small_deposit_leaves_one_product():
    assert [offer["product"] for offer in best_quotes(20_000_000, 1_000_000, 25)] == ["First home"]
