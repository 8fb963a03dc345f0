def status(spent, budget):
    return "over" if spent > budget else "fine"
