from boxes import Box
from loading import Call, load
from stacks import Stack, Yard


def test_the_heaviest_box_is_loaded_and_the_rest_rolled():
    pile = [Box("K1", 20, 9000, "Tern"), Box("K2", 20, 900, "Tern")]
    yard, call = Yard([Stack("A", 20, boxes=pile), Stack("B", 20)]), Call("Tern", 12000)
    assert load(yard, call) == 1
    assert (call.aboard, call.rolled) == (["K1"], ["K2"])
