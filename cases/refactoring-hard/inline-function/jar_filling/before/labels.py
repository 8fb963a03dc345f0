"""What is printed on a jar, and whether a batch may carry it."""

from dataclasses import dataclass
from datetime import date, timedelta

from weights import Product, tolerance

GRAMS_PER_OUNCE = 28.35

# A batch is held if more than one jar in this many was rejected.
JARS_PER_REJECT = 40


@dataclass(frozen=True)
class Label:
    product: Product
    packed: date
    shelf_days: int = 365

    def net_weight(self, ounces=False):
        grams = self.product.nominal_g
        return f"{grams} g ({grams / GRAMS_PER_OUNCE:.1f} oz)" if ounces else f"{grams} g"

    def lot(self):
        return f"L{self.packed:%y%j}"

    def lines(self, export=False):
        best_before = self.packed + timedelta(days=self.shelf_days)
        return [
            self.product.name,
            self.net_weight(ounces=export),
            f"Best before {best_before:%m/%Y}",
            self.lot(),
        ]


def reasons_to_hold(batch, product):
    jars = batch.accepted + batch.rejected
    if not jars:
        return ["no jars were weighed"]
    reasons = []
    if sum(jars) < product.nominal_g * len(jars):
        reasons.append("light on average")
    if len(batch.rejected) * JARS_PER_REJECT > len(jars):
        reasons.append("too many rejects")
    if min(jars) < product.nominal_g - 2 * tolerance(product):
        reasons.append("a jar is far too light")
    return reasons
