"""Read the manifest that a driver hands in."""

from cargo import Delivery, Goods, Pallet
from loggers import parse_trace

GOODS = {
    "milk": Goods("milk", low=1, high=5, grace_minutes=10),
    "fish": Goods("fish", low=0, high=2),
    "salad": Goods("salad", low=2, high=8, grace_minutes=60),
}


class BadManifest(ValueError):
    pass


def parse_pallet(line):
    """Read `code; goods; seal; samples`."""
    parts = [part.strip() for part in line.split(";")]
    if len(parts) != 4:
        raise BadManifest(f"expected four fields: {line}")
    code, goods, seal, samples = parts
    if goods not in GOODS:
        raise BadManifest(f"{code}: we do not store {goods}")
    return Pallet(code, GOODS[goods], parse_trace(samples), sealed=seal == "sealed")


def parse_manifest(text):
    """The first line names the carrier, and each of the others is a pallet."""
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    if not lines:
        raise BadManifest("the manifest is empty")
    return Delivery(lines[0], [parse_pallet(line) for line in lines[1:]])
