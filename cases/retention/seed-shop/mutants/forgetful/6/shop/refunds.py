def refund(items, days):
    return sum(item.cents for item in items if days <= 30)
