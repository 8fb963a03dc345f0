from datetime import timedelta


def monthly_totals(expenses):
    totals = {}
    for expense in expenses:
        if expense.category != "transfer":
            month = f"{expense.day + timedelta(days=7 if expense.day.day >= 26 else 0):%Y-%m}"
            totals[month] = totals.get(month, 0) + expense.amount
    return totals
