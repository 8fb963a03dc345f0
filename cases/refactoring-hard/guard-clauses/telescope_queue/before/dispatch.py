"""Decide what the telescope does next."""

MIN_ALTITUDE = 30
MIN_MOON_DISTANCE = 20
MAX_CLOUD = 0.3
RAIN_RISK = 0.8


def attempt(dome, target, minute):
    """Try to start an exposure, and return what came of it."""
    if dome.is_open:
        if target.altitude(minute) >= MIN_ALTITUDE:
            cover = dome.clouds.poll()
            if cover <= MAX_CLOUD or (target.urgent and cover < RAIN_RISK):
                if target.moon_distance is not None:
                    if target.moon_distance < MIN_MOON_DISTANCE:
                        if target.urgent:
                            dome.log.append(f"{target.name}: moonlit")
                        else:
                            target.deferrals += 1
                            return "moon"
                if dome.wheel.select(target.band):
                    target.deferrals = 0
                    outcome = "observed"
                else:
                    outcome = "no filter"
            else:
                if cover >= RAIN_RISK:
                    dome.is_open = False
                    outcome = "closing"
                else:
                    target.deferrals += 1
                    outcome = "cloud"
            dome.log.append(f"{target.name}: {outcome}")
        else:
            if minute < target.transit:
                outcome = "rising"
            else:
                outcome = "set"
    else:
        outcome = "closed"
    return outcome


def priority(target):
    return (not target.urgent, -target.deferrals, target.transit)
