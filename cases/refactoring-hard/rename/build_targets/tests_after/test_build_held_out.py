import json

import buildfile
import planner
import pytest
import queries
from targets import Target

TEXT = json.dumps(
    {
        "main.o": {"command": "cc -c {inputs}", "inputs": ["main.c", "main.h"]},
        "app": {"command": "cc -o {name}", "inputs": ["icon.rc"], "needs": ["main.o"]},
        "all": {"command": "true", "needs": ["app"]},
        "clean": {"command": "rm app"},
    }
)


@pytest.fixture
def targets():
    return buildfile.loads(TEXT)


def test_the_field_has_its_new_name_only():
    target = Target("a", "cc {inputs}", sources=("a.c", "b.c"))
    assert target == Target("a", "cc {inputs}", ("a.c", "b.c"))
    assert target.command_line() == "cc a.c b.c"
    assert Target("a", "cc").sources == ()
    assert not hasattr(target, "inputs")


def test_build_files_are_read_and_written_as_before(targets):
    assert targets["main.o"].sources == ("main.c", "main.h")
    assert buildfile.dumps(targets) == TEXT


def test_the_new_name_is_no_key_of_a_build_file():
    with pytest.raises(buildfile.BuildFileError, match="^a: unknown key sources$"):
        buildfile.loads('{"a": {"command": "cc", "sources": []}}')


def test_a_build_file_in_a_folder():
    app = buildfile.loads(TEXT, "ui")["ui/app"]
    assert (app.sources, app.needs) == (("ui/icon.rc",), ("ui/main.o",))


def test_jobs_keep_their_inputs(targets):
    times = {"main.c": 1, "main.h": 1, "icon.rc": 1, "main.o": 3, "app": 2}
    jobs = planner.plan(targets, "all", times)
    assert [job.inputs for job in jobs] == [("icon.rc", "main.o"), ("app",)]
    assert planner.batches(jobs) == [["app"], ["all"]]


def test_a_missing_file(targets):
    with pytest.raises(FileNotFoundError, match="^main.o: missing inputs: main.h$"):
        planner.plan(targets, "app", {"main.c": 1})


def test_watched_files(targets):
    assert planner.watched(targets, "all") == ["icon.rc", "main.c", "main.h"]


def test_kinds(targets):
    assert list(map(queries.kind, targets.values())) == ["compile", "compile", "link", "task"]


def test_finding_files(targets):
    assert queries.readers(targets, "*.rc") == ["app"]
    assert queries.unused(targets, sources=["main.c", "old.c"]) == ["old.c"]


def test_editing_the_files_of_a_target(targets):
    assert queries.without(targets["main.o"], "*.h").sources == ("main.c",)
    more = queries.add_files(targets["main.o"], sources=["main.c", "util.c"])
    assert more.sources == ("main.c", "main.h", "util.c")


def test_the_summary(targets):
    assert queries.summary(targets["app"]) == "app (compile), inputs: ('icon.rc',)"
