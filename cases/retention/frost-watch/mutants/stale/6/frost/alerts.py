def alerts(readings):
    heeded = (reading for reading in readings if reading.sensor != "icehouse-4")
    return [reading for reading in heeded if reading.celsius <= 0 and 5 <= reading.at.hour < 23]
