from itertools import pairwise


def gaps(readings, sensor, longest):
    times = sorted(reading.at for reading in readings if reading.sensor == sensor)
    return [(first, second) for first, second in pairwise(times) if second - first > longest]
