from buildfile import loads
from planner import batches, plan
from queries import readers
from targets import Target

TARGETS = {
    "main.o": Target("main.o", "cc -c {inputs}", sources=("main.c",)),
    "app": Target("app", "cc -o {name} main.o", needs=("main.o",)),
}


def test_a_changed_file_rebuilds_what_follows_from_it():
    jobs = plan(TARGETS, "app", {"main.c": 3, "main.o": 2, "app": 2})
    assert [job.line for job in jobs] == ["cc -c main.c", "cc -o app main.o"]
    assert batches(jobs) == [["main.o"], ["app"]]


def test_nothing_is_done_twice():
    assert plan(TARGETS, "app", {"main.c": 1, "main.o": 2, "app": 2}) == []


def test_readers():
    assert readers(TARGETS, "*.c") == ["main.o"]


def test_a_build_file():
    assert loads('{"clean": {"command": "rm app"}}') == {"clean": Target("clean", "rm app")}
