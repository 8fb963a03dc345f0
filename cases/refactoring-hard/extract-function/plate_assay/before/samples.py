"""Results for the unknown samples on a plate."""

from plates import SATURATED
from signals import MAX_SPREAD, blank_level, mean


def quantify(plate, label, line, dilution=1):
    """Return a sample's concentration, or None if it must be diluted and run again."""
    values = [plate.readings[well] for well in plate.wells(label)]
    if not values:
        raise KeyError(label)
    values = [value for value in values if value < SATURATED]
    if not values:
        plate.flags.append(f"{label}: dilute and repeat")
        return None
    if max(values) - min(values) > MAX_SPREAD:
        plate.flags.append(f"{label}: replicates disagree")
    signal = max(mean(values) - blank_level(plate), 0.0)
    return line.concentration(signal) * dilution


def describe(label, concentration):
    if concentration is None:
        return f"{label}: above range"
    return f"{label}: {concentration:.2f} ng/ml"
