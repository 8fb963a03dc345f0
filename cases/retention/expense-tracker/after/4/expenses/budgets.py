def status(spent, budget):
    if spent > budget:
        return "over"
    return "tight" if 100 * spent >= 85 * budget else "fine"
