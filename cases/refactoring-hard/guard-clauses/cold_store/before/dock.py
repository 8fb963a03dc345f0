"""Take in a delivery."""

from loggers import froze, minutes_warm


class UnknownCarrier(Exception):
    pass


def inspect(pallet):
    """Return what is wrong with a pallet, or None."""
    if pallet.sealed:
        fault = None
        if pallet.trace is not None:
            if pallet.trace:
                if minutes_warm(pallet.trace, pallet.goods) > pallet.goods.grace_minutes:
                    fault = "warm"
                if froze(pallet.trace, pallet.goods):
                    fault = "frozen"
            else:
                fault = "logger failed"
        else:
            if pallet.goods.grace_minutes == 0:
                fault = "no logger"
    else:
        fault = "seal broken"
    return fault


def unload(store, delivery):
    """Put a delivery away, and return the codes that stay on the lorry."""
    if delivery.pallets:
        if delivery.carrier in store.carriers:
            left = []
            for pallet in delivery.pallets:
                if store.first_sight(pallet.code):
                    fault = inspect(pallet)
                    if fault is None:
                        bay = store.take_bay()
                        if bay is not None:
                            store.shelved[pallet.code] = bay
                        else:
                            store.seen.discard(pallet.code)
                            left.append(pallet.code)
                    else:
                        if fault != "no logger":
                            store.claims.append((delivery.carrier, pallet.code, fault))
                            if fault == "seal broken":
                                left.append(pallet.code)
                                break
                        store.quarantine.append(pallet.code)
            delivery.signed = not left
            return left
        else:
            raise UnknownCarrier(delivery.carrier)
    else:
        return []
