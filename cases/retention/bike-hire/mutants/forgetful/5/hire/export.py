import csv
import io


def public_csv(rides):
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(["rider", "origin", "destination", "start", "minutes"])
    for ride in rides:
        when = ride.start.isoformat(timespec="minutes")
        writer.writerow([ride.rider, ride.origin, ride.destination, when, ride.minutes])
    return text.getvalue()
