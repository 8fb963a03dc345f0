"""Dice. A saved game holds only a seed and the moves, and is replayed from them."""

import random


class Dice:
    def __init__(self, seed):
        self._random = random.Random(seed)
        self.history = []

    def roll(self, sides):
        face = self._random.randint(1, sides)
        self.history.append((sides, face))
        return face

    def total(self, count, sides):
        return sum(self.roll(sides) for _ in range(count))
