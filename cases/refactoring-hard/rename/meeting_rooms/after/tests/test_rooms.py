import pytest
from reception import day_sheet, door_sign
from rooms import Diary, Taken, clashes, free_rooms, parse_slot


@pytest.fixture
def diary():
    diary = Diary({"Attic": 4, "Hall": 20}, gap=5)
    diary.book("Attic", parse_slot("09:00-10:00"), "sales")
    return diary


def test_bookings_near_a_slot(diary):
    assert clashes(parse_slot("10:00-11:00"), diary.bookings) == []
    assert clashes(parse_slot("10:00-11:00"), diary.bookings, margin=1) == diary.bookings


def test_a_room_is_booked_once(diary):
    with pytest.raises(Taken):
        diary.book("Attic", parse_slot("09:30-11:00"), "legal")
    assert free_rooms(diary, parse_slot("09:30-11:00")) == ["Hall"]


def test_the_screens(diary):
    assert door_sign(diary, "Attic", 9 * 60) == "sales until 10:00"
    assert day_sheet(diary)[0] == "Attic (4 seats, 10% booked)"
