def invoice_number(day, serial):
    if serial < 1:
        raise ValueError("serials count from 1")
    trading_year = day.year if day.month >= 10 else day.year - 1
    return f"FERN/{trading_year % 100:02}/{serial:05}"
