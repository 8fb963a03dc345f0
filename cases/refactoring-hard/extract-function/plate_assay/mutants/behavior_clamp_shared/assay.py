"""What analysis notebooks import."""

from curve import fit, standards
from plates import parse_plate
from samples import describe, quantify
from signals import blank_level, net_signal

__all__ = ["blank_level", "fit", "net_signal", "parse_plate", "quantify", "report", "standards"]


def report(plate, dilutions=None):
    line = fit(standards(plate))
    rows = []
    for label in plate.labels("sample:"):
        dilution = (dilutions or {}).get(label, 1)
        rows.append(describe(label, quantify(plate, label, line=line, dilution=dilution)))
    return rows + plate.flags
