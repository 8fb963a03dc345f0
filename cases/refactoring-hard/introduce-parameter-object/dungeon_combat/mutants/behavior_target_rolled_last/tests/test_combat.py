from combat import Blow, harm, strike, sweep
from creatures import Creature, spawn
from dungeon import replay, spring


def test_a_troll_fears_fire():
    assert harm(spawn("troll"), Blow(15, 6, "fire")) == 9
    assert harm(spawn("troll"), Blow(14, 6, "fire")) == 0


def test_a_critical_blow_is_doubled():
    log = []
    assert strike(spawn("troll"), Blow(20, 5), log=log) == 10
    assert log == ["troll takes 10 steel"]


def test_a_sweep_weakens():
    assert sweep([spawn("rat"), spawn("rat")], Blow(15, 3)) == 5


def test_darts_are_poisoned():
    assert spring("darts", [spawn("rat"), spawn("skeleton")], []) == 4


def test_a_replay_is_the_same_each_time():
    moves = ["firebolt", "wild swing", "cleave"]
    first, second = (replay(7, Creature("knight", 90), ["troll"], moves) for _ in range(2))
    assert first == second
