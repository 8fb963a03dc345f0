import pytest
from dispatch import attempt
from hardware import CloudSensor, Dome, FilterWheel, SensorOffline
from night import run_queue
from targets import Target


def dome(*frames, is_open=True):
    return Dome(CloudSensor(frames), FilterWheel(("B", "V")), is_open)


def target(band="B", **options):
    return Target("T", 300, 70, 10, band, deferrals=2, **options)


@pytest.mark.parametrize(
    "is_open, minute, outcome",
    [(False, 300, "closed"), (False, 0, "closed"), (True, 99, "rising"), (True, 501, "set")],
)
def test_nothing_is_touched_for_a_target_out_of_view(is_open, minute, outcome):
    site, star = dome(0.9, is_open=is_open), target(urgent=True, moon_distance=1)
    assert attempt(site, star, minute) == outcome
    assert (site.clouds.frames, site.log, site.is_open) == ([0.9], [], is_open)
    assert (site.wheel.current, star.deferrals) == ("V", 2)


def test_the_edges_of_the_window():
    assert [attempt(dome(0), target(), minute) for minute in (100, 500)] == ["observed"] * 2
    assert attempt(dome(), Target("T", 300, 20, 10), 300) == "set"


@pytest.mark.parametrize(
    "cover, options, outcome, logged, deferrals",
    [
        (0.3, {}, "observed", ["observed"], 0),
        (0.31, {}, "cloud", ["cloud"], 3),
        (0.79, {"moon_distance": 1, "band": "R"}, "cloud", ["cloud"], 3),
        (0.79, {"urgent": True}, "observed", ["observed"], 0),
        (0.8, {}, "closing", ["closing"], 2),
        (0.8, {"urgent": True, "moon_distance": 1}, "closing", ["closing"], 2),
        (0, {"moon_distance": 20}, "observed", ["observed"], 0),
        (0, {"moon_distance": 19}, "moon", [], 3),
        (0, {"moon_distance": 0}, "moon", [], 3),
        (0, {"moon_distance": 1, "band": "R"}, "moon", [], 3),
        (0, {"band": "R"}, "no filter", ["no filter"], 2),
        (0.5, {"moon_distance": 0, "urgent": True}, "observed", ["moonlit", "observed"], 0),
        (
            0,
            {"moon_distance": 1, "urgent": True, "band": "R"},
            "no filter",
            ["moonlit", "no filter"],
            2,
        ),
    ],
)
def test_a_target_in_view(cover, options, outcome, logged, deferrals):
    site, star = dome(cover, 1.0), target(**options)
    assert attempt(dome=site, target=star, minute=300) == outcome
    assert site.log == [f"T: {entry}" for entry in logged]
    assert (star.deferrals, site.clouds.frames) == (deferrals, [1.0])
    assert site.is_open == (outcome != "closing")
    assert site.wheel.current == ("B" if outcome == "observed" else "V")


def test_a_dead_sensor_stops_the_queue_before_anything_changes():
    site, star = dome(), target(urgent=True, moon_distance=1)
    with pytest.raises(SensorOffline):
        run_queue(site, [star], 300)
    assert (site.log, site.wheel.current, star.deferrals) == ([], "V", 2)
