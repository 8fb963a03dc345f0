import pytest
from assay import blank_level, parse_plate, report, standards

EXPORT = """
A1 blank 0.125
A2 blank 0.125
B1 std:1 0.625
B2 std:2 1.125
B3 std:9 OVER
C1 sample:a 0.875
C2 sample:a OVER
"""


def test_a_well_is_listed_once():
    with pytest.raises(ValueError):
        parse_plate("P1", "A1 blank 0.1\nA1 blank 0.1")


def test_the_blank_is_taken_off_the_standards():
    plate = parse_plate("P1", EXPORT)
    assert blank_level(plate) == 0.125
    assert standards(plate) == [(1.0, 0.5), (2.0, 1.0)]


def test_a_diluted_sample_is_scaled_up():
    assert report(parse_plate("P1", EXPORT), {"sample:a": 10}) == ["sample:a: 15.00 ng/ml"]


def test_a_saturated_sample_is_repeated():
    rows = report(parse_plate("P1", EXPORT + "D1 sample:b OVER"))
    assert rows[1:] == ["sample:b: above range", "sample:b: dilute and repeat"]
