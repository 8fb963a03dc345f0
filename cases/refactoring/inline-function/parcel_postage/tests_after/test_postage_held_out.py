import pytest
from postage import Parcel, freight_price, padded_price, price


@pytest.mark.parametrize(
    ("parcel", "cents"),
    [
        (Parcel(25, 10, 10, 1), 420),
        (Parcel(313, 4, 2, 1), 420),
        (Parcel(167, 5, 3, 1), 690),
        (Parcel(1, 1, 1, 500), 420),
        (Parcel(1, 1, 1, 501), 690),
        (Parcel(50, 50, 40, 1), 2400),
    ],
)
def test_bulk_is_rounded_down_before_the_band_is_chosen(parcel, cents):
    assert price(parcel) == cents


@pytest.mark.parametrize(
    ("parcel", "padding", "cents"),
    [
        (Parcel(25, 10, 10, 1), 0, 420),
        (Parcel(23, 8, 8, 1), 1, 420),
        (Parcel(311, 2, 0, 1), 1, 420),
        (Parcel(165, 3, 1, 1), 1, 690),
        (Parcel(10, 10, 10, 1), 6, 1150),
        (Parcel(1, 1, 1, 2001), 1, 1150),
    ],
)
def test_padding_is_added_to_both_ends_of_every_side(parcel, padding, cents):
    assert padded_price(parcel, padding) == cents


def test_a_parcel_beyond_the_last_band_is_refused():
    with pytest.raises(ValueError, match=r"^20400 g is too heavy"):
        price(Parcel(51, 50, 40, 1))


def test_each_parcel_on_a_pallet_is_rounded_down_by_itself():
    assert freight_price(Parcel(9, 8, 7, 20), 100) == 10 * 95


@pytest.mark.parametrize(("count", "kilos"), [(0, 0), (4, 1), (5, 2)])
def test_dense_freight_is_charged_by_the_started_kilo(count, kilos):
    assert freight_price(Parcel(2, 2, 2, 250), count) == kilos * 95
