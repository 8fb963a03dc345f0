"""Decide what the telescope does next."""

MIN_ALTITUDE = 30
MIN_MOON_DISTANCE = 20
MAX_CLOUD = 0.3
RAIN_RISK = 0.8


def attempt(dome, target, minute):
    """Try to start an exposure, and return what came of it."""
    if not dome.is_open:
        return "closed"
    if not target.altitude(minute) >= MIN_ALTITUDE:
        return "rising" if minute < target.transit else "set"
    cover = dome.clouds.poll()
    if cover >= RAIN_RISK:
        dome.is_open = False
        dome.log.append(f"{target.name}: closing")
        return "closing"
    if not (cover <= MAX_CLOUD or (target.urgent and cover < RAIN_RISK)):
        target.deferrals += 1
        dome.log.append(f"{target.name}: cloud")
        return "cloud"
    moonlit = target.moon_distance is not None and target.moon_distance < MIN_MOON_DISTANCE
    if moonlit and not target.urgent:
        target.deferrals += 1
        return "moon"
    if moonlit:
        dome.log.append(f"{target.name}: moonlit")
    if not dome.wheel.select(target.band):
        dome.log.append(f"{target.name}: no filter")
        return "no filter"
    target.deferrals = 0
    dome.log.append(f"{target.name}: observed")
    return "observed"


def priority(target):
    return (not target.urgent, -target.deferrals, target.transit)
