def fare(ride):
    uphill = ride.destination == "Beacon Hill" and ride.origin != ride.destination
    charged = max(0, ride.minutes - 12) if uphill else ride.minutes
    return min(1730, 100 + 15 * charged)
