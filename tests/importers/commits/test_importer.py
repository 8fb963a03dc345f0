import os
import shutil
import tomllib

import pytest

from pytest_agentbench.errors import BadInput
from pytest_agentbench.importers.commits.clone import Clone
from pytest_agentbench.importers.commits.importer import Importer, sole_import
from pytest_agentbench.importers.commits.recipe import Recipe
from pytest_agentbench.sandboxes.none import NoSandbox
from pytest_agentbench.workspaces.cache import cached, entries_in_use
from pytest_agentbench.workspaces.pruning import cache_entries
from tests.importers.commits.repositories import TAP, Repository


class Counting(NoSandbox):
    runs = 0

    def run(self, command):
        self.runs += 1
        return super().run(command)


@pytest.fixture(scope="module")
def sandbox(no_real_models):
    return Counting(dict(os.environ))


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def run(repo, out, sandbox):
    def run(limit=50, jobs=1, setup=None, folder=repo.folder, sandbox=sandbox, command=TAP):
        clone = Clone.at(folder)
        with sole_import(out):
            importer = Importer(clone, out, Recipe(setup, command, "tap"), sandbox)
            importer.run(clone.resolve("HEAD"), limit=limit, jobs=jobs, tell=lambda decision: None)
        return importer

    return run


def case_in(folder):
    return tomllib.loads((folder / "case.toml").read_text())


def reasons(importer):
    return {each.title: each.reason for each in importer.ledger.decisions.values()}


def test_a_case_lists_only_tests_that_do_the_same_every_time(repo, run, out, tmp_path):
    count = tmp_path / "count"
    fails_on_its_third_run = f"echo >> {count}; test $(wc -l < {count}) -ne 3\n"
    repo.write({"tests/broken.sh": "false\n", "tests/flaky.sh": fails_on_its_third_run})
    fix = repo.feature("a")
    (name,) = run().cases
    case = case_in(out / name)
    assert case["tests"]["fail_to_pass"] == ["tests/a.sh"]
    assert case["tests"]["pass_to_pass"] == ["tests/always.sh"]
    assert case["repository"]["reference"] == fix
    assert case["repository"]["commit"] == repo.git("rev-parse", "HEAD^")


def test_a_function_that_is_flaky_at_one_commit_is_judged_in_no_case(repo, run, out, tmp_path):
    count = tmp_path / "count"
    fails_on_its_last_run = f"echo >> {count}; test $(wc -l < {count}) -ne 8\n"
    repo.commit("Race", {"tests/race[1].sh": fails_on_its_last_run, "tests/race[2].sh": "true\n"})
    repo.feature("a")
    repo.feature("b")
    lists = [case_in(out / name)["tests"]["pass_to_pass"] for name in run().cases]
    assert lists == [["tests/a.sh", "tests/always.sh"], ["tests/always.sh"]]


def test_a_commit_is_dropped_unless_a_test_turns_repeatably(repo, run, out, tmp_path):
    repo.feature("b", test="true\n")
    repo.feature("a", test=f"test -f a.c && mkdir {tmp_path}/once\n")
    assert reasons(run()) == {"Add b": "nothing_turns", "Add a": "flaky", "Begin": "no_parent"}
    assert "Add b\n    nothing_turns: no test fails" in (out / "dropped.txt").read_text()


def test_a_commit_whose_new_test_is_skipped_here_says_so(repo, run, out):
    repo.feature("a", test="echo 'ok - zstd # SKIP'\n")
    without_plan = TAP.replace('echo "1..', ': "1..')
    assert reasons(run(command=without_plan))["Add a"] == "nothing_turns"
    assert "Skipped here: 1 test, such as zstd" in (out / "dropped.txt").read_text()


def test_a_second_import_runs_nothing_and_keeps_what_the_user_did(repo, run, out, sandbox):
    for name in "abc":
        repo.feature(name)
    repo.feature("d", test="true\n")
    edited, rejected, reset = (out / name for name in run(jobs=2).cases)
    (edited / "instruction.md").write_text("Mine")
    shutil.rmtree(rejected)
    original = (reset / "instruction.md").read_text()
    (reset / "instruction.md").unlink()
    runs = sandbox.runs
    assert set(run().cases) == {edited.name, reset.name}
    assert sandbox.runs == runs
    assert (reset / "instruction.md").read_text() == original
    (edited / "case.toml").unlink()
    assert run().written == [edited.name]
    assert (edited / "instruction.md").read_text() == "Mine"


def test_the_limit_keeps_the_newest_whatever_the_jobs(repo, run):
    for name in "abc":
        repo.feature(name)
    assert reasons(run(limit=2, jobs=8)) == {"Add c": None, "Add b": None}


def test_a_cherry_pick_counts_once(repo, run):
    repo.branch("stable")
    repo.feature("a", "Backport a")
    repo.git("switch", "--quiet", "main")
    repo.feature("a")
    repo.merge("stable", "Merge branch 'stable'")
    importer = run(jobs=2)
    assert len(importer.cases) == 1 and "duplicate" in reasons(importer).values()


def test_a_setup_that_failed_is_tried_again(repo, run, tmp_path):
    repo.feature("a")
    setup = (f"test -f {tmp_path}/online",)
    assert reasons(run(setup=setup))["Add a"] == "setup_failed"
    (tmp_path / "online").touch()
    # A sandbox remembers a failed setup for as long as it lives, which is one import.
    assert reasons(run(setup=setup, sandbox=NoSandbox(dict(os.environ))))["Add a"] is None


def test_it_gives_up_where_nothing_can_be_set_up(repo, run):
    for name in "abcdefghi":
        repo.feature(name)
    importer = run(setup=("false",))
    assert importer.obstacle.title == "Add i" and "Add a" not in reasons(importer)


def test_a_commit_that_cannot_be_checked_out_does_not_end_the_import(repo, run):
    repo.feature("a")
    repo.write({"lost.md": "as in a partial clone"})
    repo.feature("b")
    blob = repo.git("rev-parse", "HEAD:lost.md")
    (repo.folder / ".git/objects" / blob[:2] / blob[2:]).unlink()
    assert reasons(run(limit=1)) == {"Add b": "unreadable", "Add a": None}


def test_a_folder_of_a_monorepo_is_a_project(repo, run, out):
    repo.commit("Begin the library", {"lib/tests/first.sh": "true\n"})
    repo.commit("Add a", {"lib/a.c": "a", "lib/tests/a.sh": "test -f a.c", "other.c": "b"})
    (name,) = run(limit=1, folder=repo.folder / "lib").cases
    assert case_in(out / name)["repository"]["folder"] == "lib"
    assert case_in(out / name)["tests"]["fail_to_pass"] == ["tests/a.sh"]


def test_two_imports_cannot_share_a_folder(run, out):
    with sole_import(out), pytest.raises(BadInput, match="another import"):
        run()


def add_submodule(repo, path):
    inner = Repository(repo.folder.with_name("inner"))
    inner.commit("Begin", {"answer": "42\n"})
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", str(inner.folder), path)
    repo.commit("Add the data", {})
    return Repository(repo.folder / path)


def test_tests_get_a_submodule_that_the_clone_has_and_one_that_it_lacks_is_named(repo, run, out):
    add_submodule(repo, "lib/data")
    repo.feature("a", test="test -f a.c && grep 42 lib/data/answer")
    repo.git("clone", "--quiet", ".", "../fresh")
    (dropped,) = (d for d in run(folder=out.parent / "fresh").ledger.dropped if d.title == "Add a")
    assert dropped.reason == "submodule_missing" and "the submodule lib/data" in dropped.line
    (name,) = run().cases
    assert case_in(out / name)["repository"]["submodules"] == ["lib/data"]
    assert case_in(out / name)["tests"]["fail_to_pass"] == ["tests/a.sh"]


@pytest.mark.parametrize(("path", "reason"), [("tests/data", None), ("lib", "submodule_moved")])
def test_a_submodule_that_moves_is_held_out_or_else_drops_the_commit(repo, run, out, path, reason):
    add_submodule(repo, path).commit("More", {"answer": "43\n"})
    repo.feature("a", test=f"test -f a.c && grep 43 {path}/answer")
    importer = run()
    assert reasons(importer)["Add a"] == reason
    for name in importer.cases:
        assert case_in(out / name)["tests"]["from_reference"] == ["tests/a.sh", path]


def test_the_cache_keeps_only_what_the_cases_need(repo, run, tmp_path, monkeypatch):
    monkeypatch.setenv("AGENTBENCH_CACHE_DIR", str(tmp_path / "cache"))
    theirs = cached("trees", "of another import", lambda folder: None)
    repo.feature("a")
    repo.commit("Depend", {"Makefile": "all:"})
    repo.feature("b", test="true\n")
    assert reasons(run(setup=("true",)))["Add b"] == "nothing_turns"
    folders = [each.folder for each in cache_entries()]
    assert sorted(each.parent.name for each in folders) == ["setups", "trees", "trees", "trees"]
    assert theirs in folders and not any((each / "Makefile").exists() for each in folders)
    assert entries_in_use() == set(folders)
