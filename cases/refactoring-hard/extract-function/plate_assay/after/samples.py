"""Results for the unknown samples on a plate."""

from signals import net_signal


def quantify(plate, label, line, dilution=1):
    """Return a sample's concentration, or None if it must be diluted and run again."""
    if not plate.wells(label):
        raise KeyError(label)
    signal = net_signal(plate, label)
    if signal is None:
        plate.flags.append(f"{label}: dilute and repeat")
        return None
    return line.concentration(max(signal, 0.0)) * dilution


def describe(label, concentration):
    if concentration is None:
        return f"{label}: above range"
    return f"{label}: {concentration:.2f} ng/ml"
