import planner
import pytest
from boxes import Box
from gate import admit, retry_waiting
from planner import dig_out, receive
from stacks import Stack, Yard


def box(number="N", vessel="Tern", kg=5000, **flags):
    return Box(number, 20, kg, vessel, **flags)


def stack(name, *vessels, **options):
    return Stack(name, 20, boxes=[box(f"{name}{i}", v) for i, v in enumerate(vessels)], **options)


# Each layout, with the stack that takes a box for the Tern and the end of the slip.
LAYOUTS = {
    "first match": (lambda: [stack("A", "Skua", "Tern"), stack("B", "Tern")], "A", ""),
    "match before an empty stack": (lambda: [stack("A", "Tern"), stack("B")], "A", ""),
    "match after an empty stack": (lambda: [stack("A"), stack("B", "Tern")], "B", ""),
    "lowest": (lambda: [stack("A", "Skua", "Skua"), stack("B", "Skua")], "B", ", new pile"),
    "tie": (lambda: [stack("A", "Skua"), stack("B", "Skua")], "A", ", new pile"),
    "buried match": (lambda: [stack("A", "Tern", "Skua")], "A", ", new pile"),
    "full match": (lambda: [stack("A", "Tern", tiers=1), stack("B")], "B", ", new pile"),
    "length": (lambda: [Stack("A", 40), stack("B", "Skua")], "B", ", new pile"),
    "dangerous": (
        lambda: [Stack("A", 20, boxes=[box("D", dangerous=True)]), stack("B")],
        "B",
        ", new pile",
    ),
}
layouts = pytest.mark.parametrize("make, name, ending", LAYOUTS.values(), ids=list(LAYOUTS))


@layouts
def test_receive(make, name, ending):
    yard = Yard(make())
    assert receive(yard, box()) == f"N to {name}{ending}"
    assert (yard.moves, yard.waiting) == ([("N", name)], [])
    assert yard.find("N").name == name


@layouts
def test_dig_out(make, name, ending):
    yard = Yard([Stack("S", 20, boxes=[box("wanted"), box()]), *make()])
    assert dig_out(yard, "wanted") == box("wanted")
    assert yard.moves == [("N", name)]
    assert yard.stacks[0].boxes == []


@pytest.mark.parametrize("kg, slip", [(7000, "N to A"), (7001, "N waits")])
def test_the_weight_limit(kg, slip):
    assert receive(Yard([stack("A", "Tern")]), box(kg=kg)) == slip


def test_waiting_boxes_are_tried_again():
    yard = Yard([stack("A")])
    assert admit(yard, ["R1,20,1,Tern,R", "R2,20,1,Tern,R"]) == ["R1 waits", "R2 waits"]
    yard.stacks[0].powered = True
    assert retry_waiting(yard) == ["R1 to A, new pile", "R2 to A"]
    assert yard.waiting == []


def test_a_failed_dig_loses_no_box():
    yard = Yard([stack("S", "Tern", "Tern", "Tern"), stack("A", tiers=1)])
    with pytest.raises(RuntimeError, match="nowhere to put S1"):
        dig_out(yard, "S0")
    assert [each.number for each in yard.stacks[0].boxes] == ["S0", "S1"]
    assert (yard.moves, yard.waiting) == ([("S2", "A")], [])


@layouts
def test_interface_chooses_and_moves_nothing(make, name, ending):
    stacks = make()
    chosen = planner.choose_stack(stacks=stacks, box=box())
    assert chosen is next(each for each in stacks if each.name == name)
    assert stacks == make()


def test_interface_gives_none_when_nothing_fits():
    assert planner.choose_stack([], box()) is None
    assert planner.choose_stack([stack("A")], box(reefer=True)) is None
