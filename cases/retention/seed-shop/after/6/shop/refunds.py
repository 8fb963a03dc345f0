LAST_DAYS = {"CORM-": 9, "HEIR-": 75}


def refund(items, days):
    return sum(item.cents for item in items if days <= LAST_DAYS.get(item.sku[:5], 30))
