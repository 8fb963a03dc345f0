from dataclasses import dataclass
from datetime import date


@dataclass(frozen=True)
class Expense:
    day: date
    category: str
    amount: int

    def __post_init__(self):
        if not isinstance(self.amount, int) or self.amount <= 0:
            raise ValueError("an amount is a number of whole cents above 0")
