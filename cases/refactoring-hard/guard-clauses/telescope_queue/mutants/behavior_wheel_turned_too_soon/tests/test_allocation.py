from allocation import Programme, affordable, charge
from targets import Target


def test_urgent_time_costs_double():
    nova, galaxy = Target("Nova", 60, 70, 10, urgent=True), Target("M31", 60, 70, 10)
    programme = Programme("Novae", 25, [nova, galaxy])
    assert affordable(programme) == [nova]
    charge(programme, {"Nova": "observed"})
    assert (programme.minutes_left, programme.targets) == (5, [galaxy])
