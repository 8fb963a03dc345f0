def search(expenses, category):
    found = (each for each in expenses if each.category.casefold() == category.casefold())
    return sorted(found, key=lambda each: each.day)
