"""What the dock office prints."""

from dock import unload


def receipt(store, delivery):
    left = unload(store, delivery=delivery)
    lines = [f"Delivery by {delivery.carrier}"]
    for pallet in delivery.pallets:
        if pallet.code in store.shelved:
            lines.append(f"{pallet.code}: bay {store.shelved[pallet.code]}")
    lines += [f"{code}: not taken" for code in left]
    lines.append("Signed" if delivery.signed else "Not signed")
    return lines


def claim_letter(store, carrier):
    faults = [f"{code} ({fault})" for name, code, fault in store.claims if name == carrier]
    return f"{carrier}: we claim for {', '.join(faults)}" if faults else None
