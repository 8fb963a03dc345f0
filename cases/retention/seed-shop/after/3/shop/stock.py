def reserve(stock, wanted):
    for sku, count in wanted.items():
        if sku not in stock or stock[sku] < count:
            raise ValueError(f"{sku} is short")
    return {sku: count - wanted.get(sku, 0) for sku, count in stock.items()}
