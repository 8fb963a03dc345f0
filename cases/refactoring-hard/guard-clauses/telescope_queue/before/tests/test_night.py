import pytest
from dispatch import attempt
from hardware import CloudSensor, Dome, FilterWheel
from night import carry_over, morning_report, run_queue
from targets import Target, parse_target


def dome(*frames):
    return Dome(CloudSensor(frames), FilterWheel(("B", "V")))


def test_a_target_is_parsed():
    assert parse_target("!M31 60 70 10 B") == Target("M31", 60, 70.0, 10, "B", urgent=True)
    with pytest.raises(ValueError):
        parse_target("M31 60 70 0 B")


def test_a_clear_sky_is_used():
    site = dome(0.1)
    assert attempt(site, Target("M31", 60, 70, 10, "B"), 60) == "observed"
    assert (site.wheel.current, site.log) == ("B", ["M31: observed"])


def test_a_low_target_is_not_observed():
    assert attempt(dome(0.1), Target("M31", 600, 70, 10), 0) == "rising"


def test_the_moon_defers_a_target():
    target = Target("M31", 60, 70, 10, moon_distance=5)
    assert attempt(dome(0.1), target, 60) == "moon"
    assert target.deferrals == 1


def test_heavy_cloud_ends_the_night():
    targets = [Target(name, 60, 70, 10) for name in ("M31", "M33", "M45")]
    outcomes = run_queue(dome(0.1, 0.9), targets, 60)
    assert morning_report(outcomes) == "1 closed, 1 closing, 1 observed"
    assert carry_over(targets, outcomes) == targets[1:]
