"""Whether a household could keep paying if rates rose."""

from mortgage import maths

STRESS = 300
MAX_PERCENT_OF_INCOME = 40
STEP = 100_000


def budget(income, commitments):
    """The most that may go on the mortgage each month."""
    spare = income * MAX_PERCENT_OF_INCOME // 100 - sum(commitments)
    return max(0, spare)


def is_affordable(borrowed, product, years, limit):
    stressed = maths.payment(maths.Terms(borrowed + product.fee, product.rate + STRESS, years * 12))
    return stressed <= limit


def most_borrowable(product, years, limit):
    """The largest affordable amount, in steps of a thousand pounds."""
    low, high = 0, limit * years * 12 // STEP
    while low < high:
        middle = (low + high + 1) // 2
        if is_affordable(middle * STEP, product, years, limit):
            low = middle
        else:
            high = middle - 1
    return low * STEP


def shortest_term(borrowed, product, limit):
    """The fewest years over which the amount is affordable, or None."""
    terms = [years for years in product.terms if is_affordable(borrowed, product, years, limit)]
    return min(terms, default=None)
