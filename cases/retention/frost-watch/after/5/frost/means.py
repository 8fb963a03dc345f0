from statistics import fmean

GLITCH = 85.0
OFFSETS = {"quarry-2": 1.75}


def daily_means(readings):
    days = {}
    for reading in readings:
        if reading.celsius != GLITCH:
            corrected = reading.celsius - OFFSETS.get(reading.sensor, 0)
            days.setdefault((reading.at.date(), reading.sensor), []).append(corrected)
    return {key: fmean(values) for key, values in days.items()}
