import pytest
from irrigation import Bed, Controller


def reading(moisture, tank_litres=100):
    return Controller(lambda name: moisture, tank_litres)


@pytest.mark.parametrize("moisture", [40, 55, float("nan")])
@pytest.mark.parametrize("tank_litres", [100, 0])
def test_nothing_happens_to_a_bed_that_is_not_known_to_be_dry(moisture, tank_litres):
    controller, bed = reading(moisture, tank_litres), Bed("basil", 40)
    assert controller.water(bed, 5) == 0
    assert (controller.tank_litres, controller.alerts, bed.last_watered) == (tank_litres, [], None)


@pytest.mark.parametrize(("minute", "litres", "last"), [(89, 0, 0), (90, 5, 90)])
def test_a_bed_watered_at_minute_zero_rests_for_ninety(minute, litres, last):
    bed = Bed("basil", 40, last_watered=0)
    assert reading(30).water(bed, minute) == litres
    assert bed.last_watered == last


def test_the_probe_is_read_once_and_only_for_a_bed_that_may_be_watered():
    read = []

    def probe(name):
        read.append(name)
        return 30

    beds = [Bed("spare", 40, planted=False), Bed("mint", 40, last_watered=0), Bed("basil", 40)]
    Controller(probe, 100).water_all(beds, 10)
    assert read == ["basil"]


def test_the_last_of_the_water_goes_to_the_first_bed_that_needs_it():
    controller, beds = reading(30, tank_litres=3), [Bed("basil", 40), Bed("mint", 40)]
    assert controller.water_all(beds, 7) == {"basil": 3, "mint": 0}
    assert controller.alerts == ["basil: tank ran dry", "mint: no water"]
    assert [bed.last_watered for bed in beds] == [7, None]


def test_exactly_enough_water_raises_no_alert():
    controller = reading(30, tank_litres=5)
    assert controller.water(Bed("basil", 40), 0) == 5
    assert (controller.tank_litres, controller.alerts) == (0, [])


def test_a_tank_that_reads_below_zero_is_empty():
    controller = reading(30, tank_litres=-1)
    assert controller.water(Bed("basil", 40), 0) == 0
    assert (controller.tank_litres, controller.alerts) == (-1, ["basil: no water"])
