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


def net_signal(plate, label):
    """Return the mean of a label's usable wells less the blank, or None if there are none."""
    values = [plate.readings[well] for well in plate.wells(label)]
    values = [value for value in values if value < SATURATED]
    if not values:
        return None
    if max(values) - min(values) > MAX_SPREAD:
        plate.flags.append(f"{label}: replicates disagree")
    return mean(values) - blank_level(plate)
