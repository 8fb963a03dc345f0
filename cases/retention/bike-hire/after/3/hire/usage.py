from collections import Counter


def busiest(rides, count):
    departures = Counter(ride.origin for ride in rides)
    return sorted(departures.items(), key=lambda pair: (-pair[1], pair[0]))[:count]
