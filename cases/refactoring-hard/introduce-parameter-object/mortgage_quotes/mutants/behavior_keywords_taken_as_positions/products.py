"""What the lender has on offer."""

from dataclasses import dataclass

STANDARD_RATE = 725


@dataclass(frozen=True)
class Product:
    name: str
    rate: int
    fixed_months: int
    max_percent: int
    fee: int = 0
    terms: tuple = (15, 20, 25, 30)


PRODUCTS = (
    Product("Two-year fix", 450, 24, 75, fee=99_900),
    Product("Five-year fix", 480, 60, 85, fee=49_900),
    Product("First home", 560, 36, 95, terms=(25, 30, 35)),
)


def named(name):
    for product in PRODUCTS:
        if product.name.casefold() == name.casefold():
            return product
    raise KeyError(name)


def exit_charge(product, balance, paid):
    """The charge for leaving early: one percent for each year begun that is left of the fix."""
    months_left = max(0, product.fixed_months - paid)
    years_left = -(-months_left // 12)
    return balance * years_left // 100


def smallest_deposit(price):
    """The least deposit with which some product is available."""
    most = max(product.max_percent for product in PRODUCTS)
    return price - price * most // 100


def describe(product):
    return f"{product.name}: {product.rate / 100:.2f}% for {product.fixed_months} months"


def available(price, deposit, years):
    """The products that lend this much of the price for this long."""
    borrowed = price - deposit
    return [
        product
        for product in PRODUCTS
        if borrowed * 100 <= price * product.max_percent and years in product.terms
    ]
