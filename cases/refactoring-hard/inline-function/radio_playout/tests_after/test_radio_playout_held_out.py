import pytest
import studio
from studio import Rotation, RunningOrder, Track, advert_break, fill, request


def song(title, seconds, explicit=False):
    return Track(title, "Band", seconds, explicit)


def aired(order):
    return [(start, track.title) for start, track in order.items]


def test_fill_goes_on_past_tracks_that_cannot_be_played():
    order = RunningOrder(200)
    rotation = Rotation([song("a", 100), song("x", 10, True), song("long", 104), song("b", 103)])
    assert fill(order, rotation, 9) == 2
    assert (aired(order), order.refused) == ([(0, "a"), (97, "b")], ["x"])
    assert (rotation.dealt, order.clock) == (4, 200)


@pytest.mark.parametrize("first", [song("x", 5, True), song("long", 60)])
def test_fill_stops_when_nearly_full_though_nothing_was_added(first):
    order = RunningOrder(200, clock=190)
    rotation = Rotation([first, song("sting", 5)])
    assert fill(order, rotation, 9) == 0
    assert rotation.dealt == 1


def test_explicit_tracks_play_at_night():
    order, rude = RunningOrder(900, daytime=False), song("x", 50, True)
    assert fill(order, Rotation([rude]), attempts=2) == 2
    assert advert_break(order, rude, [rude]) == (97, 194)
    assert request(order, rude, rude) == "x at 03:11"
    assert request(order, song("long", 900), rude) == "x instead of long"
    assert (order.clock, order.refused) == (291, [])


def test_a_break_keeps_the_adverts_that_can_be_played():
    order = RunningOrder(160, clock=100)
    adverts = [song("a", 30), song("long", 24), song("x", 99, True), song("b", 23)]
    assert advert_break(order, song("j", 10), adverts) == (100, 160)
    assert (aired(order), order.refused) == ([(97, "j"), (107, "a"), (137, "b")], ["x"])


@pytest.mark.parametrize("jingle, refused", [(song("j", 5, True), ["j"]), (song("j", 99), [])])
def test_adverts_run_without_their_jingle(jingle, refused):
    order = RunningOrder(160, clock=100)
    assert advert_break(order, jingle, [song("a", 30)]) == (100, 130)
    assert (aired(order), order.refused) == ([(100, "a")], refused)


def test_a_jingle_that_is_also_an_advert_is_faded_once():
    order, jingle = RunningOrder(160, clock=1), song("j", 10)
    assert advert_break(order, jingle, [jingle]) == (1, 20)
    assert aired(order) == [(0, "j"), (10, "j")]


def test_a_request_can_open_the_programme():
    order = RunningOrder(60)
    assert request(order, song("r", 60), song("s", 5)) == "r at 00:00"
    assert (aired(order), order.clock) == ([(0, "r")], 60)


@pytest.mark.parametrize(
    "wanted, standby, said, items, refused, clock",
    [
        (song("r", 64), song("s", 60), "s instead of r", [(100, "s")], [], 160),
        (song("r", 64), song("s", 61), "no r today", [], [], 100),
        (song("r", 64), song("s", 9, True), "no r today", [], ["s"], 100),
        (song("r", 99, True), song("s", 99, True), "no r today", [], ["r", "s"], 100),
    ],
)
def test_the_standby(wanted, standby, said, items, refused, clock):
    order = RunningOrder(160, clock=100)
    assert request(order, wanted, standby) == said
    assert (aired(order), order.refused, order.clock) == (items, refused, clock)


def test_interface_exports_all_but_the_inlined_function():
    assert set(studio.__all__) == {
        "Rotation",
        "RunningOrder",
        "Track",
        "advert_break",
        "fill",
        "request",
        "sheet",
    }
    assert all(hasattr(studio, name) for name in studio.__all__)
