import pytest
from boxes import Box, parse_gate_line
from gate import admit, retry_waiting, signboard
from planner import dig_out, receive
from stacks import Stack, Yard


def test_a_gate_line_is_parsed():
    assert parse_gate_line("K1, 40, 1000, Tern, R") == Box("K1", 40, 1000, "Tern", reefer=True)
    with pytest.raises(ValueError):
        parse_gate_line("K1,45,1000,Tern,")


def test_a_box_goes_to_a_stack_of_its_length():
    yard = Yard([Stack("A", 20), Stack("B", 40)])
    assert admit(yard, ["K1,40,1000,Tern,", ""]) == ["K1 to B, new pile"]
    assert signboard(yard) == "20 ft: 4 free, 40 ft: 3 free"


def test_boxes_for_one_vessel_share_a_stack():
    yard = Yard([Stack("A", 20), Stack("B", 20, boxes=[Box("K1", 20, 900, "Tern")])])
    assert receive(yard, Box("K2", 20, 900, "Tern")) == "K2 to B"


def test_a_reefer_waits_for_power():
    yard = Yard([Stack("A", 20)])
    assert admit(yard, ["K1,20,1000,Tern,R"]) == ["K1 waits"]
    yard.stacks[0].powered = True
    assert retry_waiting(yard) == ["K1 to A, new pile"]


def test_a_covered_box_is_dug_out():
    pile = [Box("K1", 20, 900, "Tern"), Box("K2", 20, 900, "Skua")]
    yard = Yard([Stack("A", 20, boxes=pile), Stack("B", 20)])
    assert dig_out(yard, "K1").number == "K1"
    assert yard.moves == [("K2", "B")]
