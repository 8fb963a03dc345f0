def export(expenses):
    return "".join(f"{each.day:%d.%m.%Y};{each.category};{each.amount}\n" for each in expenses)
