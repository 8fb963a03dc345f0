import json
import tomllib

import pytest
from typer.testing import CliRunner

from pytest_agentbench.agents.scripted.script import Reply, Status
from pytest_agentbench.cli.app import app
from pytest_agentbench.errors import BadInput
from tests.importers.commits.repositories import TAP_OPTIONS, Repository
from tests.project import KEY, words

FAIR = "A total of 1.999 is charged as 1.99, and should be charged as 2."
LEAKY = "A total of 1.999 should be 2, so use round instead of int."
REWRITTEN = Reply(f"Here it is.\n<new-instruction>\n{FAIR}\n</new-instruction>")


def review(*args, typed=""):
    return CliRunner().invoke(
        app, ["review", "cases/cart", *args], input=typed, catch_exceptions=False
    )


@pytest.fixture
def cart(project):
    """Cases a and b leak, and c is fair."""
    project.write("cases/cart/experiment.toml", 'kind = "task"\n')
    for name, text in {"a": LEAKY, "b": LEAKY, "c": FAIR}.items():
        project.task(f"cases/cart/{name}")
        project.write(f"cases/cart/{name}/case.toml", '# Mine\ntags = ["own"]\n')
        project.write(f"cases/cart/{name}/instruction.md", text)
    return project.root / "cases/cart"


def tags(folder):
    return tomllib.loads((folder / "case.toml").read_text()).get("tags")


def instruction(folder, name="instruction.md"):
    return (folder / name).read_text().strip()


def test_imported_flags_are_tags_that_select_and_review_reads_the_commits(project):
    repo = Repository(project.outside / "cart")
    repo.commit("Begin", {"tests/always.sh": "true\n"})
    repo.feature("a", "Add a")
    repo.feature("b", "There should be a file for the letter b in the project")
    imported = project.cli("import", "commits", str(repo.folder), *TAP_OPTIONS)
    assert imported.ret == 0
    chosen = project.pytest("cases/cart", "--arms=null", "-m", "not flagged", "--co", "-q")
    assert "there-should-be" in words(chosen) and "add-a" not in words(chosen)
    shown = review("--flagged", typed="q\n").output
    for part in ("1 of 1", "| Add a", "| +test -f a.c", "| +a\n", "vague: It has only 1 different"):
        assert part in shown


def test_a_very_long_line_is_cut_until_more_is_asked_for(cart):
    (cart / "a/tests_after/test_total.py").write_text(f"x = '{'a' * 5000}END'\n")
    assert "END" not in review(typed="q\n").output
    assert "END" in review(typed="m\nq\n").output


def test_a_list_changes_nothing(cart):
    data = json.loads(review("--json").stdout)
    kinds = {each["id"]: [flag["kind"] for flag in each["flags"]] for each in data["cases"]}
    assert kinds == {"a": ["leak"], "b": ["leak"], "c": []}
    assert "2 of 3 cases flagged." in review("--list").output
    assert tags(cart / "a") == ["own"]


def test_a_case_is_kept_dropped_or_skipped_and_the_next_review_continues(cart):
    assert "Kept 1, dropped 1; 1 left" in review(typed="what\nk\nd\ns\n").output
    assert (cart / "a/case.toml").read_text() == '# Mine\ntags = ["own", "reviewed"]\n'
    assert not (cart / "b").exists() and instruction(cart / ".dropped/b") == LEAKY
    assert "1 of 1: c" in review().output
    assert "1 of 2: a" in review("--all").output and tags(cart / "a") == ["own", "reviewed"]


def test_an_edit_is_flagged_anew_and_can_be_undone(cart, project, monkeypatch):
    monkeypatch.delenv("VISUAL", raising=False)
    for broken in ("false", "truncate -s0"):
        monkeypatch.setenv("EDITOR", broken)
        assert "nothing was changed" in review(typed="e\n").output
    monkeypatch.setenv("EDITOR", f"cp {cart / 'c/instruction.md'}")
    project.write("cases/cart/b/case.toml", f'instruction = "{LEAKY}"\n')
    (cart / "b/instruction.md").unlink()
    assert "No flags." in review(typed="e\ns\ne\n").output
    assert (instruction(cart / "a"), tags(cart / "a")) == (FAIR, ["own"])
    assert instruction(cart / "a", "instruction.original.md") == LEAKY
    assert tomllib.loads((cart / "b/case.toml").read_text()) == {"instruction": FAIR}
    review(typed="o\n")
    assert (instruction(cart / "a"), tags(cart / "a")) == (LEAKY, ["own", "flagged", "leak"])


@pytest.mark.parametrize("columns", ["80", "200"])
def test_a_case_s_text_stays_text(cart, monkeypatch, columns):
    monkeypatch.setenv("COLUMNS", columns)
    (cart / "a/instruction.md").write_text(f"{LEAKY}\n::error::x \x1b[2J [red]y")
    shown = review().output
    assert "\x1b" not in shown and "\n::" not in shown and "[red]y" in shown
    assert any("Instruction" in n and "Reference" in n for n in shown.split("\n")) == (
        columns == "200"
    )


def test_a_rewrite_stops_at_its_budget_and_never_pays_twice(cart, model):
    server = model(REWRITTEN)
    first = review("--rewrite", "--budget=0.0001", "--json")
    data = json.loads(first.stdout)
    assert (first.exit_code, data["cost_usd"]) == (1, 0.0003)
    assert data["not_rewritten"] == {"b": "the budget is used up"}
    assert (instruction(cart / "a"), tags(cart / "a")) == (FAIR, ["own"])
    assert instruction(cart / "a", "instruction.original.md") == LEAKY
    (request,) = server.requests
    for part in (LEAKY, "leak: It says how", "+    assert total(1.999)", "+    return round(x, 2)"):
        assert part in request.json["messages"][0]["content"]
    # As if it had been killed once the reply was stored.
    (cart / "a/instruction.md").write_text(LEAKY)
    assert review("--rewrite", "--budget=1", "--list").exit_code == 0
    assert len(server.requests) == 2 and instruction(cart / "a") == instruction(cart / "b") == FAIR


def test_a_rewrite_that_still_leaks_stays_flagged_and_is_not_paid_for_again(cart, model):
    server = model(Reply(f"<new-instruction>{LEAKY} Please.</new-instruction>"))
    for said in ("a: rewritten", "a: already rewritten"):
        result = review("--rewrite", "--budget=1", "--list")
        assert result.exit_code == 0
        assert said in result.output and "2 of 3 cases flagged" in result.output
    assert len(server.requests) == 2 and tags(cart / "a") == ["own", "flagged", "leak"]


@pytest.mark.parametrize(
    ("move", "cost"),
    [
        (Reply("I would rather not."), 0.0006),
        (Reply(REWRITTEN.text, stop_reason="max_tokens"), 0.0006),
        (Status(401, f"{KEY} is not a key."), 0),
    ],
)
def test_a_failed_call_is_counted_and_changes_no_instruction(cart, model, move, cost):
    model(move)
    result = review("--rewrite", "--budget=1", "--json")
    assert (result.exit_code, json.loads(result.stdout)["cost_usd"]) == (1, cost)
    assert instruction(cart / "a") == LEAKY
    assert KEY not in result.output + (cart / "a/rewrites.jsonl").read_text()


def test_nothing_is_spent_unasked_or_uncounted(cart, model):
    server = model(REWRITTEN)
    for args, phrase in [
        (["--rewrite"], "needs a --budget"),
        (["--rewrite", "--budget=nan"], "needs a --budget"),
        (["--budget=1"], "are for --rewrite"),
        (["--rewrite", "--budget=1", "--model=homemade"], "no known price"),
    ]:
        with pytest.raises(BadInput, match=phrase):
            review(*args)
    review(typed="s\ns\ns\n")
    review("--rewrite", "--budget=0")
    assert not server.requests
