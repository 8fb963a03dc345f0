"""The temperature loggers that travel with pallets."""

MINUTES_PER_SAMPLE = 10


def parse_trace(text):
    """Read a logger's samples. A dash means that the pallet had no logger."""
    if text.strip() == "-":
        return None
    return [float(sample) for sample in text.split()]


def minutes_warm(trace, goods):
    return MINUTES_PER_SAMPLE * sum(sample > goods.high for sample in trace)


def froze(trace, goods):
    return min(trace) < goods.low
