import os

import pytest

from pytest_agentbench.agents.anthropic_api.changes import edits_of
from pytest_agentbench.agents.anthropic_api.listing import MAX_FILE_BYTES
from pytest_agentbench.agents.anthropic_api.submission import File, Malformed, Submission
from pytest_agentbench.workspaces.solutions import apply_edits
from tests.agents.anthropic_api.asking import files_of
from tests.agents.assignment import write_tree


@pytest.fixture
def workspace(tmp_path):
    tree = {"a.py": "a\n", "pkg/b.py": "b\n", "vendored/.git/HEAD": ""}
    folder = write_tree(tmp_path / "workspace", tree)
    (folder / "out").symlink_to(write_tree(tmp_path / "outside", {"kept.txt": "kept"}))
    (folder / "alias.py").symlink_to("a.py")
    return folder


def carry_out(workspace, written=(), deleted=(), content="new\n"):
    files = [File(path=path, content=content) for path in written]
    edits = edits_of(Submission(files=files, delete=list(deleted)), workspace)
    apply_edits(edits, workspace)
    return edits


@pytest.mark.parametrize("use", ["written", "deleted"])
@pytest.mark.parametrize(
    ("path", "why"),
    [
        *((path, "inside the workspace") for path in ("../x", "pkg/../../x", "", ".", "a\0b")),
        ("{outside}/kept.txt", "inside the workspace"),
        *((path, r"\.git") for path in (".git", ".git/config", "pkg/.GIT/x", "vendored")),
        ("out/kept.txt", "through a symbolic link"),
        *(
            (path, "too long")
            for path in ("x" * 256, "x/" * 101 + "x", ("x" * 200 + "/") * 30 + "x")
        ),
    ],
    ids=lambda value: repr(value[:20]),
)
def test_a_path_that_is_out_of_bounds_is_refused(workspace, use, path, why):
    with pytest.raises(Malformed, match=why):
        carry_out(workspace, **{use: [path.format(outside=workspace.parent / "outside")]})


@pytest.mark.parametrize(
    ("written", "deleted", "why"),
    [
        (["a.py", "./a.py"], [], "more than once"),
        (["a.py"], ["a.py"], "more than once"),
        (["new", "new/x"], [], "needs a folder"),
        (["new/x", "new"], [], "needs a folder"),
        (["a.py/x"], [], "needs a folder"),
        (["pkg"], [], "still holds"),
        (["alias.py"], [], "is a symbolic link"),
    ],
)
def test_paths_that_clash_are_refused(workspace, written, deleted, why):
    with pytest.raises(Malformed, match=why):
        carry_out(workspace, written, deleted)


def test_a_file_and_a_folder_can_take_each_others_place_once_it_is_deleted(workspace):
    carry_out(workspace, ["a.py/x", "pkg"], ["a.py", "pkg/b.py"])
    assert files_of(workspace) == {"a.py/x": b"new\n", "pkg": b"new\n"}


def test_a_file_that_is_given_again_survives_the_deletion_of_its_folder(workspace):
    carry_out(workspace, ["pkg/b.py"], ["pkg/"], content="b\n")
    assert (workspace / "pkg/b.py").read_text() == "b\n"


def test_deleting_a_link_leaves_its_target(workspace):
    carry_out(workspace, deleted=["out"])
    assert not os.path.lexists(workspace / "out")
    assert files_of(workspace.parent / "outside") == {"kept.txt": b"kept"}


def test_an_unchanged_file_and_the_deletion_of_nothing_are_no_edits(workspace):
    assert carry_out(workspace, ["a.py"], ["missing.py", "a.py/x"], content="a\n") == {}


def test_an_edited_program_stays_executable(workspace):
    (workspace / "a.py").chmod(0o755)
    carry_out(workspace, ["a.py"])
    assert (workspace / "a.py").read_text() == "new\n"
    assert (workspace / "a.py").stat().st_mode & 0o100


def test_a_file_that_was_too_large_to_show_can_be_emptied(workspace):
    (workspace / "a.py").write_text("x" * (MAX_FILE_BYTES + 1))
    carry_out(workspace, ["a.py"], content="")
    assert (workspace / "a.py").read_bytes() == b""
