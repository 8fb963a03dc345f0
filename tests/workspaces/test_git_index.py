import os

from pytest_agentbench.workspaces.worktree import Worktree

NAMES = [*("n" * length for length in range(1, 10)), "é \n/odd", os.fsdecode(b"\xff"), "a/b/c"]


def test_the_index_is_the_one_that_git_would_write(tmp_path, write, shell, blobs):
    start = write(tmp_path / "start", {name: repr(os.fsencode(name)) for name in NAMES})
    shell(start, "chmod +x n; ln -s nn link; touch empty")
    for name in ("first", "from a remembered pack"):
        path = Worktree.create(tmp_path / name, start, blobs).path
        ours = shell(path, "git ls-files --stage --debug")
        assert shell(path, "git fsck --strict; git diff-index HEAD") == ""
        shell(path, "rm .git/index; git read-tree HEAD; git update-index --refresh")
        assert ours == shell(path, "git ls-files --stage --debug")
