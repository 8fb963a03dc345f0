"""Illustrations for a customer."""

from functools import partial

import mortgage
from mortgage import balance_after, cost_of_credit, payment
from products import STANDARD_RATE, available


def quote(product, borrowed, years):
    """The payment during the fixed period and after it. The fee is added to the debt."""
    principal = borrowed + product.fee
    months = years * 12
    first = payment(principal, product.rate, months)
    principal = balance_after(principal, product.rate, months, product.fixed_months)
    months -= product.fixed_months
    later = payment(principal, STANDARD_RATE, months)
    return {"product": product.name, "first": first, "later": later}


def best_quotes(price, deposit, years):
    offers = [
        quote(product, price - deposit, years) for product in available(price, deposit, years)
    ]
    return sorted(offers, key=lambda offer: offer["first"])


def by_term(product, borrowed):
    """The first payment for each number of years that the product allows."""
    monthly = partial(payment, borrowed + product.fee, product.rate)
    return {years: monthly(months=years * 12) for years in product.terms}


def overpaying(borrowed, rate, years, extra):
    """The interest and the months that a regular overpayment saves."""
    terms = {"months": years * 12, "rate": rate, "principal": borrowed}
    saved = cost_of_credit(**terms) - cost_of_credit(overpay=extra, **terms)
    rows = mortgage.schedule(overpay=extra, **terms)
    return saved, terms["months"] - len(rows)


def pounds(pence):
    return f"{pence // 100:,}.{pence % 100:02}"


def letter(offer):
    return (
        f"{offer['product']}: {pounds(offer['first'])} a month at first, "
        f"then {pounds(offer['later'])}"
    )
