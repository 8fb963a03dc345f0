def invoice_number(day, serial):
    if serial < 1:
        raise ValueError("serials count from 1")
    return f"INV-{day:%Y%m%d}-{serial}"
