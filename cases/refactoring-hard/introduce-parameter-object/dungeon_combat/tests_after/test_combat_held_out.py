import dungeon
import moves
import pytest
from combat import Blow, harm, lands, strike, sweep
from creatures import Creature, spawn
from dice import Dice


class Loaded(Dice):
    """Dice that show the given faces, and note which die was asked for."""

    def __init__(self, *faces):
        self.faces = list(faces)
        self.asked = []

    def roll(self, sides):
        self.asked.append(sides)
        return self.faces.pop(0)


def test_the_interface():
    assert Blow(12, 3) == Blow(damage=3, accuracy=12, element="steel")
    assert harm(target=spawn("troll"), blow=Blow(20, 4, "fire")) == 12
    assert harm(spawn("skeleton"), Blow(13, 5, "frost")) == 2
    assert strike(spawn("rat"), blow=Blow(7, 5)) == 0
    assert lands(spawn("rat"), 8)


def test_a_blow_wounds_by_its_element():
    troll = spawn("troll")
    assert strike(troll, Blow(15, 4, "fire")) == 6
    assert (troll.health, troll.wounds) == (34, [("fire", 6)])


def test_a_sweep_weakens_only_when_it_harms_and_keeps_its_element():
    log = []
    row = [spawn(kind) for kind in ("troll", "rat", "skeleton", "rat", "rat")]
    assert sweep(row, Blow(14, 2, "fire"), log) == 4
    assert log == [
        "troll is unharmed",
        "rat takes 2 fire",
        "skeleton is unharmed",
        "rat takes 1 fire",
        "rat takes 1 fire",
    ]


@pytest.mark.parametrize(
    ("move", "faces", "asked", "lines"),
    [
        ("slash", [14, 5], [20, 8], ["troll takes 5 steel"]),
        ("cleave", [16, 5], [20, 10], ["troll takes 5 steel", "rat takes 4 steel"]),
        ("firebolt", [2, 3, 9], [6, 6, 20], ["rat takes 5 fire"]),
        ("wild swing", [12, 2, 1], [20, 2, 12], ["rat takes 2 steel"]),
        ("finish off", [14, 4], [20, 4], ["rat takes 4 poison"]),
        ("finish off", [14, 3], [20, 4], ["troll takes 3 steel"]),
    ],
)
def test_each_move_rolls_its_dice_in_the_same_order(move, faces, asked, lines):
    dice, log = Loaded(*faces), []
    hero = Creature("knight", 20, attack=1)
    moves.take_turn(dice, hero, move, [spawn("troll"), spawn("rat")], log)
    assert dice.asked == asked
    assert log[1:] == lines


@pytest.mark.parametrize(
    ("hazard", "line"),
    [("darts", "takes 3 poison"), ("blade", "takes 6 steel"), ("ice", "takes 8 frost")],
)
def test_hazards(hazard, line):
    log = []
    dungeon.spring(hazard, [Creature("knight", 20), Creature("ghost", 0)], log)
    assert log == [f"hazard: {hazard}", f"knight {line}"]


def test_deadly_hazards():
    assert dungeon.deadly_hazards(Creature("knight", 6)) == ["blade", "ice"]
    assert dungeon.HAZARDS["blade"] == {"damage": 6, "accuracy": 12}
