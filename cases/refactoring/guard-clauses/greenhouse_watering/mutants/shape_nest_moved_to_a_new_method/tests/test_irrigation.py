from irrigation import Bed, Controller


def test_a_dry_bed_is_watered_and_then_rests():
    controller, bed = Controller(lambda name: 30, tank_litres=100), Bed("basil", target=40)
    assert controller.water(bed, 10) == 5
    assert controller.water(bed, 20) == 0
    assert controller.tank_litres == 95


def test_damp_and_empty_beds_get_nothing():
    beds = [Bed("mint", target=20), Bed("spare", target=40, planted=False)]
    assert Controller(lambda name: 30, 100).water_all(beds, 0) == {"mint": 0, "spare": 0}


def test_an_empty_tank_raises_an_alert():
    controller = Controller(lambda name: 30, tank_litres=0)
    controller.water(Bed("basil", target=40), 0)
    assert controller.alerts == ["basil: no water"]
