"""Numbers that the house sets."""

SEATS = 7
MAX_BET = 500
