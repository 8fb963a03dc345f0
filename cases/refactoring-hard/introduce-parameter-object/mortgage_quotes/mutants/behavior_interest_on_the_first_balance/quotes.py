"""Illustrations for a customer."""

import mortgage
from mortgage import Terms, balance_after, cost_of_credit, payment
from products import STANDARD_RATE, available


def quote(product, borrowed, years):
    """The payment during the fixed period and after it. The fee is added to the debt."""
    terms = Terms(borrowed + product.fee, product.rate, years * 12)
    first = payment(terms)
    owed = balance_after(terms, product.fixed_months)
    later = payment(Terms(owed, STANDARD_RATE, terms.months - product.fixed_months))
    return {"product": product.name, "first": first, "later": later}


def best_quotes(price, deposit, years):
    offers = [
        quote(product, price - deposit, years) for product in available(price, deposit, years)
    ]
    return sorted(offers, key=lambda offer: offer["first"])


def by_term(product, borrowed):
    """The first payment for each number of years that the product allows."""
    principal = borrowed + product.fee
    return {years: payment(Terms(principal, product.rate, years * 12)) for years in product.terms}


def overpaying(borrowed, rate, years, extra):
    """The interest and the months that a regular overpayment saves."""
    terms = Terms(borrowed, rate, years * 12)
    saved = cost_of_credit(terms) - cost_of_credit(terms, overpay=extra)
    rows = mortgage.schedule(terms, overpay=extra)
    return saved, terms.months - len(rows)


def pounds(pence):
    return f"{pence // 100:,}.{pence % 100:02}"


def letter(offer):
    return (
        f"{offer['product']}: {pounds(offer['first'])} a month at first, "
        f"then {pounds(offer['later'])}"
    )
