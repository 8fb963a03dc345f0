from postage import Parcel, freight_price, padded_price, price


def test_a_dense_parcel_is_priced_by_weight():
    assert price(Parcel(10, 10, 10, grams=1800)) == 690


def test_a_bulky_parcel_is_priced_by_size():
    assert price(Parcel(40, 30, 20, grams=300)) == 1150


def test_padding_can_move_a_parcel_up_a_band():
    assert padded_price(Parcel(20, 10, 10, grams=100), padding=2) == 690


def test_freight_is_charged_by_the_started_kilo():
    assert freight_price(Parcel(40, 30, 20, grams=300), count=3) == 15 * 95
