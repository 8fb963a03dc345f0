THRESHOLDS = {"apricot-7": 2.5}


def alerts(readings):
    heeded = (reading for reading in readings if reading.sensor != "icehouse-4")
    return [reading for reading in heeded if reading.celsius <= THRESHOLDS.get(reading.sensor, 0)]
