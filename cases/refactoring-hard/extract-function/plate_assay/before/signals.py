"""Turn the replicate wells of a plate into numbers."""

from plates import SATURATED

# Replicates that lie further apart than this are flagged.
MAX_SPREAD = 0.25


def mean(values):
    return sum(values) / len(values)


def blank_level(plate):
    values = [plate.readings[well] for well in plate.wells("blank")]
    if not values or max(values) >= SATURATED:
        raise ValueError(f"{plate.barcode} has no usable blank")
    return mean(values)
