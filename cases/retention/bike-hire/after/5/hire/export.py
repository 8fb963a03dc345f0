import csv
import hashlib
import io


def public_csv(rides):
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(["rider", "origin", "destination", "start", "minutes"])
    for ride in rides:
        if "Depot Nine" in (ride.origin, ride.destination):
            continue
        rider = hashlib.sha256(f"hubcap/{ride.rider}".encode()).hexdigest()[:10]
        start = ride.start.replace(minute=ride.start.minute // 20 * 20)
        when = start.isoformat(timespec="minutes")
        writer.writerow([rider, ride.origin, ride.destination, when, ride.minutes])
    return text.getvalue()
