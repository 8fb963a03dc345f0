class Basket:
    def __init__(self):
        self._lines = []

    def add(self, item, count=1):
        if count < 1:
            raise ValueError("add at least one")
        self._lines.append((item, count))

    @property
    def cents(self):
        return sum(item.cents * count for item, count in self._lines)

    @property
    def grams(self):
        return sum(item.grams * count for item, count in self._lines)
