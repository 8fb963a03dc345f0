"""Decide whether a plate's results may be released."""

from curve import fit, standards
from plates import SATURATED
from signals import MAX_SPREAD, blank_level, mean

MIN_R_SQUARED = 0.98
MAX_BLANK = 0.3


def r_squared(points, line):
    y_bar = mean([y for _, y in points])
    total = sum((y - y_bar) ** 2 for _, y in points)
    residual = sum((y - line.intercept - line.slope * x) ** 2 for x, y in points)
    return 1 - residual / total if total else 0.0


def control_signal(plate, label):
    """A control counts only if every one of its wells is good."""
    values = [plate.readings[well] for well in plate.wells(label)]
    if any(value >= SATURATED for value in values):
        return None
    if max(values) - min(values) > MAX_SPREAD:
        return None
    return mean(values) - blank_level(plate)


def objections(plate, tolerance=0.2):
    """List what is wrong. A control is labelled with its true value, as in `control:1.5`."""
    found = []
    if blank_level(plate) > MAX_BLANK:
        found.append("the blank is too dark")
    points = standards(plate)
    line = fit(points)
    if r_squared(points, line) < MIN_R_SQUARED:
        found.append("the standards are not on a line")
    for label in plate.labels("control:"):
        expected = float(label.removeprefix("control:"))
        signal = control_signal(plate, label)
        if signal is None:
            found.append(f"{label} cannot be read")
        elif abs(line.concentration(signal) - expected) > tolerance * expected:
            found.append(f"{label} is off target")
    return found
