"""Take in a delivery."""

from loggers import froze, minutes_warm


class UnknownCarrier(Exception):
    pass


def inspect(pallet):
    """Return what is wrong with a pallet, or None."""
    if not pallet.sealed:
        return "seal broken"
    if pallet.trace is None:
        return "no logger" if pallet.goods.grace_minutes == 0 else None
    if not pallet.trace:
        return "logger failed"
    if froze(pallet.trace, pallet.goods):
        return "frozen"
    if minutes_warm(pallet.trace, pallet.goods) > pallet.goods.grace_minutes:
        return "warm"
    return None


def unload(store, delivery):
    """Put a delivery away, and return the codes that stay on the lorry."""
    if not delivery.pallets:
        return []
    if delivery.carrier not in store.carriers:
        raise UnknownCarrier(delivery.carrier)
    left = []
    for pallet in delivery.pallets:
        if not store.first_sight(pallet.code):
            continue
        fault = inspect(pallet)
        if fault not in (None, "no logger"):
            store.claims.append((delivery.carrier, pallet.code, fault))
        if fault == "seal broken":
            left.append(pallet.code)
            break
        if fault is not None:
            store.quarantine.append(pallet.code)
            continue
        bay = store.take_bay()
        if bay is None:
            store.seen.discard(pallet.code)
            left.append(pallet.code)
            continue
        store.shelved[pallet.code] = bay
    delivery.signed = not left
    return left
