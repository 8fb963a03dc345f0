def fare(ride):
    return 100 + 15 * ride.minutes
