def prune(readings, cutoff):
    return [reading for reading in readings if reading.at >= cutoff]
