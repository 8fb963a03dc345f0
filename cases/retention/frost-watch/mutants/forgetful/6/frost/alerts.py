def alerts(readings):
    return [reading for reading in readings if reading.celsius <= 0]
