def monthly_totals(expenses):
    totals = {}
    for expense in expenses:
        month = f"{expense.day:%Y-%m}"
        totals[month] = totals.get(month, 0) + expense.amount
    return totals
