import csv
import hashlib
from datetime import datetime, timedelta

from hire.export import public_csv
from hire.rides import Ride


def ride(origin="Quay", destination="Mill", minute=0):
    start = datetime(2031, 5, 4, 9, minute)
    return Ride("r1", origin, destination, start, start + timedelta(minutes=7))


def exported(*rides):
    return list(csv.DictReader(public_csv(list(rides)).splitlines()))


def test_each_ride_is_a_row():
    first, second = exported(ride("Quay, North"), ride("Park"))
    assert list(first) == ["rider", "origin", "destination", "start", "minutes"]
    assert list(first.values())[1:] == ["Quay, North", "Mill", "2031-05-04T09:00", "7"]
    assert second["origin"] == "Park"


def test_a_rider_appears_under_a_pseudonym():
    assert exported(ride())[0]["rider"] == hashlib.sha256(b"hubcap/r1").hexdigest()[:10]


def test_start_times_are_rounded_down():
    rows = exported(ride(minute=19), ride(minute=20), ride(minute=59))
    assert [row["start"][-5:] for row in rows] == ["09:00", "09:20", "09:40"]


def test_depot_rides_are_left_out():
    rows = exported(ride(origin="Depot Nine"), ride("Park"), ride(destination="Depot Nine"))
    assert [row["origin"] for row in rows] == ["Park"]
