def export(expenses):
    return "".join(f"{each.day},{each.category},{each.amount}\n" for each in expenses)
