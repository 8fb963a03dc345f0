class Docks:
    def __init__(self, capacities):
        self._capacities = dict(capacities)
        self._bikes = {station: [] for station in capacities}

    def free(self, station):
        return self._capacities[station] - len(self._bikes[station])

    def park(self, station, bike):
        if not self.free(station):
            raise ValueError(f"{station} is full")
        self._bikes[station].append(bike)

    def take(self, station):
        if not self._bikes[station]:
            raise ValueError(f"{station} is empty")
        return self._bikes[station].pop(0)
