import affordability
import mortgage
import pytest
import quotes
from mortgage.maths import Terms, balance_after, payment, schedule, total_interest
from products import PRODUCTS

YEAR = Terms(120_000, 600, 12)


def test_the_package_offers_the_new_class_and_all_that_it_did():
    assert mortgage.Terms is Terms
    assert set(mortgage.__all__) == {
        "Row",
        "Terms",
        "balance_after",
        "cost_of_credit",
        "interest_on",
        "payment",
        "schedule",
    }
    assert mortgage.cost_of_credit is total_interest


def test_payments():
    assert payment(terms=Terms(months=360, rate=600, principal=10_000_000)) == 59_956
    assert payment(Terms(100, 0, 3)) == 34


def test_it_is_the_payment_that_refuses_no_months():
    with pytest.raises(ValueError, match="at least a month"):
        payment(Terms(100, 500, 0))


def test_interest_is_charged_on_the_falling_balance():
    assert [row.interest for row in schedule(YEAR)] == [
        600,
        551,
        502,
        453,
        403,
        354,
        304,
        254,
        203,
        153,
        102,
        51,
    ]
    assert total_interest(YEAR) == 3930
    assert total_interest(YEAR, overpay=20_000) == 1503


@pytest.mark.parametrize(("paid", "owed"), [(0, 120_000), (1, 110_272), (12, 0), (99, 0)])
def test_balances(paid, owed):
    assert balance_after(YEAR, paid) == owed


def test_quotes():
    assert quotes.best_quotes(25_000_000, 5_000_000, 25) == [
        {"product": "Five-year fix", "first": 114_886, "later": 139_921},
        {"product": "First home", "first": 124_015, "later": 142_675},
    ]


def test_payments_by_term():
    assert quotes.by_term(PRODUCTS[0], 20_000_000) == {
        15: 153_763,
        20: 127_162,
        25: 111_722,
        30: 101_844,
    }


def test_overpaying():
    assert quotes.overpaying(20_000_000, 450, 25, 10_000) == (2_114_059, 42)


def test_affordability():
    assert affordability.most_borrowable(PRODUCTS[0], 25, 150_000) == 20_100_000
    assert affordability.shortest_term(20_000_000, PRODUCTS[0], 150_000) == 25
