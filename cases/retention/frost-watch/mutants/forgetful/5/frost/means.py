from statistics import fmean


def daily_means(readings):
    days = {}
    for reading in readings:
        days.setdefault((reading.at.date(), reading.sensor), []).append(reading.celsius)
    return {key: fmean(values) for key, values in days.items()}
