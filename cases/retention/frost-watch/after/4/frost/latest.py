def latest(readings):
    return {reading.sensor: reading for reading in sorted(readings, key=lambda r: r.at)}
