from studio import Rotation, RunningOrder, Track, advert_break, fill, request, sheet

TIDE = Track("Tide", "Quartet", 180)
EMBER = Track("Ember", "Trio", 120)
RUDE = Track("Rude", "Duo", 60, explicit=True)
JINGLE = Track("Ident", "Station", 10)


def test_tracks_are_crossfaded():
    order = RunningOrder(300)
    assert fill(order, Rotation([TIDE, EMBER]), attempts=5) == 2
    assert sheet(order) == ["00:00 Quartet: Tide", "02:57 Trio: Ember"]


def test_adverts_are_played_whole():
    order = RunningOrder(300, clock=100)
    advert_break(order, JINGLE, [Track("Tyres", "Advert", 30)])
    assert sheet(order) == ["01:37 Station: Ident", "01:47 Advert: Tyres"]


def test_a_request_is_announced():
    assert request(RunningOrder(300, clock=63), EMBER, TIDE) == "Ember at 01:00"


def test_an_explicit_request_is_replaced_by_day():
    order = RunningOrder(300)
    assert request(order, RUDE, EMBER) == "Ember instead of Rude"
    assert order.refused == ["Rude"]


def test_a_full_programme_takes_no_request():
    assert request(RunningOrder(300, clock=290), TIDE, EMBER) == "no Tide today"
