"""Parcel prices. Lengths are in centimetres, weights in grams and prices in cents."""

from dataclasses import dataclass

CM3_PER_GRAM = 5
BANDS = ((500, 420), (2000, 690), (5000, 1150), (20000, 2400))
FREIGHT_CENTS_PER_KILO = 95


@dataclass(frozen=True)
class Parcel:
    length: int
    width: int
    height: int
    grams: int


def band_price(grams):
    """Return the price of the lightest band that takes this weight."""
    for limit, cents in BANDS:
        if grams <= limit:
            return cents
    raise ValueError(f"{grams} g is too heavy for the post; send it as freight")


def price(parcel):
    """The carrier charges for weight or for bulk, whichever is more."""
    bulk = parcel.length * parcel.width * parcel.height // CM3_PER_GRAM
    return band_price(max(parcel.grams, bulk))


def padded_price(parcel, padding):
    """Return the price with a layer of foam on every side."""
    extra = 2 * padding
    volume = (parcel.length + extra) * (parcel.width + extra) * (parcel.height + extra)
    bulk = volume // CM3_PER_GRAM
    return band_price(max(parcel.grams, bulk))


def freight_price(parcel, count):
    """Return the price of a pallet of identical parcels, by the started kilo."""
    bulk = count * parcel.length * parcel.width * parcel.height // CM3_PER_GRAM
    grams = max(count * parcel.grams, bulk)
    return (grams + 999) // 1000 * FREIGHT_CENTS_PER_KILO
