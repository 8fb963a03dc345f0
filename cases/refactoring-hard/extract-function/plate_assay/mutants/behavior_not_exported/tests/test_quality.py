from plates import parse_plate
from quality import objections

EXPORT = "A1 blank 0.125\nB1 std:1 0.625\nB2 std:2 1.125\nC1 control:1.5 0.875\n"


def test_a_good_plate_is_released():
    assert objections(parse_plate("P1", EXPORT)) == []


def test_one_saturated_well_spoils_a_control():
    plate = parse_plate("P1", EXPORT + "C2 control:1.5 OVER")
    assert objections(plate) == ["control:1.5 cannot be read"]
