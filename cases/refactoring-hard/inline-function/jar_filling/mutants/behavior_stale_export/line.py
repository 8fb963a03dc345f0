"""What the operator's panel imports."""
# ruff: noqa: F822

from calibration import adjustment, trial_fill
from checkweigher import giveaway, pallet_line, run_batch
from scale import Scale
from weights import NOISE_G, Product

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
    net = 0 if gross < NOISE_G else gross - (product.jar_g + product.lid_g)
    return net - product.nominal_g


def shift_summary(scale, product):
    batch = run_batch(scale, product)
    counts = f"{len(batch.accepted)} good, {len(batch.rejected)} light"
    return f"{counts}, {giveaway(batch, product)} g given away"
