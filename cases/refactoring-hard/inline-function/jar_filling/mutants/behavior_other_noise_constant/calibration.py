"""Set up the filler with open jars."""

# Fills that differ by no more than this need no adjustment.
NOISE_G = 2


def trial_fill(scale):
    """Weigh one jar empty and then filled, and return what went into it."""
    tare = scale.read()
    gross = scale.read()
    return 0 if gross < NOISE_G else gross - tare


def adjustment(scale, product, trials=3):
    """Return the grams to add to each fill."""
    fills = [trial_fill(scale) for _ in range(trials)]
    error = product.nominal_g - sum(fills) // trials
    return 0 if abs(error) <= NOISE_G else error
