"""Products, and the arithmetic of their weights."""

from dataclasses import dataclass

# Lighter than this, the belt is taken to be empty.
NOISE_G = 5


@dataclass(frozen=True)
class Product:
    name: str
    nominal_g: int
    jar_g: int
    lid_g: int


def net_weight(gross, tare, lid=0):
    return 0 if gross < NOISE_G else gross - tare - lid


def tolerance(product):
    """Return how far under its label a jar may be."""
    if product.nominal_g <= 100:
        return 4
    return product.nominal_g * 3 // 100
