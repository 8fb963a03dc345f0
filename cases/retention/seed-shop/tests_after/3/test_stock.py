import pytest
from shop.stock import reserve


def test_what_is_left_is_a_new_dict():
    stock = {"PEA-01": 3, "RYE-02": 1}
    assert reserve(stock, {"PEA-01": 2}) == {"PEA-01": 1, "RYE-02": 1}
    assert stock["PEA-01"] == 3


def test_what_is_short_or_unknown_is_refused():
    for wanted in ({"PEA-01": 4}, {"OAT-03": 1}):
        with pytest.raises(ValueError):
            reserve({"PEA-01": 3}, wanted)
