"""Numbers that the house sets."""

SEATS = 7
MIN_BET = 10
MAX_BET = 500
BEST_TOTAL = 21
PICTURE_POINTS = 10
