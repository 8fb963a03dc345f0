import subprocess

from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_agentbench.values.snapshot import Change, Entry
from pytest_agentbench.workspaces.diffs import MAX_DIFF_CHARACTERS, unified_diff
from pytest_agentbench.workspaces.scratch import scratch_folder

TEXTS = st.lists(st.sampled_from([*"aaabcdefghijkl", ""]), max_size=30).map("\n".join)


def diff(old, new, paths=("f",)):
    before, after = Entry(type="file", digest="old"), Entry(type="file", digest="new")
    changes = [Change(path=path, before=before, after=after) for path in paths]
    return unified_diff(changes, lambda path, entry: (old if entry is before else new).encode())


@settings(max_examples=40)
@given(TEXTS, TEXTS, TEXTS, TEXTS)
def test_git_can_apply_the_diff(head, old, new, tail):
    old, new = head + old + tail, f"{head}{new}!{tail}"
    with scratch_folder() as folder:
        (folder / "f").write_text(old)
        subprocess.run(["git", "apply"], input=diff(old, new).encode(), cwd=folder, check=True)
        assert (folder / "f").read_text() == new


def test_distant_edits_in_a_long_file_are_small_hunks():
    old = "".join(f"line {number}\n\n" for number in range(10_000))
    new = old.replace("line 5\n", "five\n").replace("line 9000\n", "")
    changed = [line for line in diff(old, new).splitlines()[3:] if line[0] in "+-"]
    assert changed == ["-line 5", "+five", "-line 9000"]


def test_a_huge_rewrite_is_cut_and_says_so():
    text = diff("a\nb\n" * 10_000, "b\nb\na\n" * 10_000, [f"f{number}" for number in range(50)])
    assert len(text) < MAX_DIFF_CHARACTERS + 500
    assert "a/f1 " in text
    assert text.endswith("more changed files cut …]\n")


def test_binary_content_is_not_shown():
    assert diff("a", "\0").endswith("Binary files a/f and b/f differ\n")
