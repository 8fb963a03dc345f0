"""What the operator's panel imports."""

from calibration import adjustment, trial_fill
from checkweigher import giveaway, pallet_line, run_batch
from scale import Scale
from weights import Product
from weights import net_weight as contents

__all__ = [
    "Product",
    "Scale",
    "adjustment",
    "contents",
    "pallet_line",
    "run_batch",
    "shift_summary",
    "spot_check",
    "trial_fill",
]


def spot_check(product, gross):
    """Return how far one closed jar, weighed by hand, is over its label."""
    return contents(gross, product.jar_g + product.lid_g) - product.nominal_g


def shift_summary(scale, product):
    batch = run_batch(scale, product)
    counts = f"{len(batch.accepted)} good, {len(batch.rejected)} light"
    return f"{counts}, {giveaway(batch, product)} g given away"
