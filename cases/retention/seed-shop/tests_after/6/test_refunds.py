from shop.catalog import Item
from shop.refunds import refund

PEA = Item("PEA-01", "Sugar pea", 240, 30)
CROCUS = Item("CORM-11", "Crocus", 600, 200)
MELON = Item("HEIR-04", "Old melon", 350, 10)


def test_the_standard_terms():
    assert [refund([PEA, PEA], 30), refund([PEA], 31), refund([], 1)] == [480, 0, 0]


def test_corms_must_come_back_soon():
    assert [refund([PEA, CROCUS], days) for days in (9, 10)] == [840, 240]


def test_heirlooms_may_come_back_late():
    assert [refund([PEA, MELON], days) for days in (75, 76)] == [350, 0]
