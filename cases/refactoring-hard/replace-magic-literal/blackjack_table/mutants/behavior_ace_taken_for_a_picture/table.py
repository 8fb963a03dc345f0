"""The limits of a blackjack table, and who may sit at it."""

from dataclasses import dataclass, field

from rules import MIN_BET, SEATS


class Refused(Exception):
    """The house does not allow it."""


@dataclass
class Player:
    name: str
    age: int
    chips: int


@dataclass
class Table:
    players: list = field(default_factory=list)

    def seat(self, player):
        if len(self.players) >= SEATS:
            raise Refused("the table is full")
        if player.age < 21 or player.chips < MIN_BET:
            raise Refused(f"{player.name} cannot play here")
        self.players.append(player)

    def clear_broke(self):
        """Stand up the players who cannot cover another bet, and return them."""
        broke = [player for player in self.players if player.chips < MIN_BET]
        self.players = [player for player in self.players if player not in broke]
        return broke
