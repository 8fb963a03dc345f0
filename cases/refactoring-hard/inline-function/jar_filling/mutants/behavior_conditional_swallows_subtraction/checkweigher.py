"""Check closed jars at the end of the line."""

from dataclasses import dataclass, field

from weights import NOISE_G, tolerance


@dataclass
class Batch:
    accepted: list = field(default_factory=list)
    rejected: list = field(default_factory=list)
    gaps: int = 0


def run_batch(scale, product):
    batch = Batch()
    while scale.remaining:
        gross = scale.read()
        net = 0 if gross < NOISE_G else gross - product.jar_g - product.lid_g
        if net == 0:
            batch.gaps += 1
        elif net < product.nominal_g - tolerance(product):
            batch.rejected.append(net)
        else:
            batch.accepted.append(net)
    return batch


def pallet_line(product, weighings, tray_g):
    """Describe trays of twelve jars for the delivery note."""
    gross = sum(weighings)
    tare = 0
    net = 0
    for weighing in weighings:
        packing = 12 * product.jar_g + tray_g + 12 * product.lid_g
        net += 0 if weighing < NOISE_G else weighing - packing
        tare += tray_g
    return f"{product.name}: gross {gross} g, trays {tare} g, net {net} g"


def giveaway(batch, product):
    return sum(max(net - product.nominal_g, 0) for net in batch.accepted)
