import pytest
import reception
import rooms
from rooms import Diary, Slot, Taken, first_free, free_rooms


@pytest.fixture
def diary():
    diary = Diary({"Attic": 4, "Hall": 20}, gap=5)
    diary.book("Attic", Slot(660, 720), "legal")
    diary.book("Attic", Slot(540, 600), "sales")
    return diary


def test_the_new_name_and_keyword(diary):
    legal, sales = diary.bookings
    assert rooms.slots.clashes(Slot(600, 660), diary.bookings) == []
    assert rooms.clashes(slot=Slot(600, 660), bookings=diary.bookings, margin=1) == [sales, legal]


def test_the_package_exports_the_new_name_only():
    assert "clashes" in rooms.__all__
    assert "overlap" not in rooms.__all__
    for module in (rooms, rooms.slots, rooms.diary, rooms.search, reception):
        assert not hasattr(module, "overlap")


def test_a_booking_keeps_its_distance(diary):
    with pytest.raises(Taken, match="^overlap with sales in Attic$"):
        diary.book("Attic", Slot(604, 620), "design")
    assert free_rooms(diary, Slot(604, 620)) == ["Hall"]
    assert free_rooms(diary, Slot(605, 620)) == ["Attic", "Hall"]


def test_taking_over(diary):
    assert [gone.owner for gone in diary.take_over("Attic", Slot(600, 630), "board")] == ["sales"]
    assert [booking.owner for booking in diary.bookings] == ["legal", "board"]


def test_double_bookings(diary):
    second = diary.book("Hall", Slot(570, 600), "sales")
    diary.book("Hall", Slot(605, 630), "sales")
    assert diary.double_booked("sales") == [(diary.bookings[1], second)]
    assert diary.double_booked("legal") == []


def test_the_first_free_slot(diary):
    day = Slot(540, 780)
    assert first_free(diary, "Attic", 30, day) == Slot(605, 635)
    assert first_free(diary, "Attic", 60, day) is None
    assert first_free(diary, "Attic", 60, day, gap=0) == Slot(600, 660)


@pytest.mark.parametrize(
    ("now", "sign"),
    [(529, "free"), (530, "free until 09:00"), (599, "sales until 10:00"), (600, "free")],
)
def test_the_door_sign(diary, now, sign):
    assert reception.door_sign(diary, "Attic", now) == sign


def test_minutes_in_common_are_still_an_overlap(diary):
    assert Slot(0, 30).overlap(Slot(20, 50)) == 10
    assert reception.occupancy(diary, "Attic") == 20
    assert reception.fire_drill(diary, Slot(590, 620)) == [
        {"owner": "sales", "room": "Attic", "overlap": 10}
    ]


def test_the_settings_file_is_read_as_before():
    assert reception.open_diary({"rooms": [], "gap": 15}).gap == 15
