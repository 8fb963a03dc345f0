from pytest_agentbench.values.case import Solution
from pytest_agentbench.workspaces.solutions import Edit, apply_edits, edits


def test_no_solution_is_no_edit(start):
    assert edits(Solution(), start) == {}


def test_files_come_after_the_tree_and_keep_its_modes(tmp_path, start, write):
    tree = write(tmp_path / "after", {"cart.py": "total = 1\n", "run": "old", "new/a": ""})
    (tree / "run").chmod(0o755)
    assert edits(Solution(tree=tree, files={"run": b"new", "new": None}), start) == {
        "docs/notes.md": Edit("delete"),
        "new": Edit("delete"),
        "run": Edit("executable", b"new"),
    }


def test_edits_never_reach_through_a_link(tmp_path, start):
    workspace = tmp_path / "workspace"
    workspace.mkdir()
    (workspace / "link").symlink_to(start)
    apply_edits({"link/docs": Edit("delete"), "link/cart.py": Edit("file", b"2")}, workspace)
    assert (start / "docs/notes.md").exists()
    assert (start / "cart.py").read_text() == "total = 1\n"
    assert (workspace / "link/cart.py").read_text() == "2"
