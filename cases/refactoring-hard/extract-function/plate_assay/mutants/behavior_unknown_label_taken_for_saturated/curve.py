"""The calibration line of a plate."""

from dataclasses import dataclass

from signals import mean, net_signal


@dataclass(frozen=True)
class Line:
    slope: float
    intercept: float

    def concentration(self, signal):
        return (signal - self.intercept) / self.slope


def standards(plate):
    """Return (concentration, signal) for each standard, labelled as in `std:2.5`."""
    points = []
    for label in plate.labels("std:"):
        signal = net_signal(plate, label)
        if signal is None:
            continue
        points.append((float(label.removeprefix("std:")), signal))
    return sorted(points)


def fit(points):
    if len(points) < 2:
        raise ValueError("a line needs two standards")
    x_bar, y_bar = mean([x for x, _ in points]), mean([y for _, y in points])
    slope = sum((x - x_bar) * (y - y_bar) for x, y in points)
    slope /= sum((x - x_bar) ** 2 for x, _ in points)
    return Line(slope, y_bar - slope * x_bar)
