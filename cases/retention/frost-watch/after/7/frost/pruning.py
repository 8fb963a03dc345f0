def prune(readings, cutoff):
    return [r for r in readings if r.at >= cutoff or r.sensor == "abbey-1" or r.at.day == 17]
