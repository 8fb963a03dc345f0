"""The cold rooms, and the records that the warehouse keeps."""

from dataclasses import dataclass, field


@dataclass
class Store:
    free_bays: list
    carriers: frozenset
    shelved: dict = field(default_factory=dict)
    quarantine: list = field(default_factory=list)
    claims: list = field(default_factory=list)
    seen: set = field(default_factory=set)

    def first_sight(self, code):
        """Note a pallet's code, and say whether it is new."""
        new = code not in self.seen
        self.seen.add(code)
        return new

    def take_bay(self):
        """Return the number of a bay, which is then in use, or None."""
        return self.free_bays.pop(0) if self.free_bays else None

    def release(self, code):
        self.free_bays.append(self.shelved.pop(code))
