from dataclasses import dataclass


@dataclass(frozen=True)
class Item:
    sku: str
    name: str
    cents: int
    grams: int


def parse_catalog(text):
    items = {}
    for line in filter(str.strip, text.splitlines()):
        sku, name, cents, grams = line.split(";")
        if sku in items:
            raise ValueError(f"{sku} is listed twice")
        items[sku] = Item(sku, name, int(cents), int(grams))
    return items
