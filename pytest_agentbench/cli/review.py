"""`agentbench review`: a person reads each instruction, and keeps, edits or drops its case."""

import math
import os
import shlex
import subprocess
import sys
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from rich.table import Table
from rich.text import Text

from pytest_agentbench.agents.protocol import Conditions
from pytest_agentbench.cli.output import AsJson, show
from pytest_agentbench.cli.project import cases_in, project
from pytest_agentbench.errors import BadInput
from pytest_agentbench.experiments.catalog import Catalog
from pytest_agentbench.experiments.experiment import Experiment
from pytest_agentbench.experiments.judging import resolve_judge
from pytest_agentbench.experiments.request import RunRequest
from pytest_agentbench.importers.commits.importer import sole_import
from pytest_agentbench.importers.commits.review.case import REVIEWED, CaseReview, can_review, opened
from pytest_agentbench.importers.commits.review.rewriting import Budget, NotRewritten, Rewriter
from pytest_agentbench.kinds.task.case import INSTRUCTION_FILE, TaskCase
from pytest_agentbench.reports.figures import dollars
from pytest_agentbench.sandboxes.choice import choose
from pytest_agentbench.store.freeze import find_freeze
from pytest_agentbench.text.ci_commands import escape_ci_commands
from pytest_agentbench.text.loading import read_text
from pytest_agentbench.text.strings import counted, printable
from pytest_agentbench.workspaces.scratch import scratch_folder

INTERRUPTED = 130
SHOWN_LINES = 80
SHOWN_WIDTH = 400
SIDE_BY_SIDE_COLUMNS = 160
_STYLES = {"+": "green", "-": "red", "@": "dim"}


def review(
    cases: Annotated[Path, typer.Argument(help="A folder of cases, or one case.")],
    flagged: Annotated[bool, typer.Option("--flagged", help="Show only flagged cases.")] = False,
    again: Annotated[bool, typer.Option("--all", help="Include those already kept.")] = False,
    as_list: Annotated[
        bool, typer.Option("--list", help="Print the flags, and ask nothing.")
    ] = False,
    rewrite: Annotated[
        bool, typer.Option("--rewrite", help="First have a model rewrite flagged instructions.")
    ] = False,
    budget: Annotated[
        float | None, typer.Option(help="US dollars after which --rewrite starts no call.")
    ] = None,
    model: Annotated[
        str | None, typer.Option(help="For --rewrite; by default the judge's.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Read instructions beside their tests, and keep, edit or drop each. Only --rewrite pays."""
    money = _budget(rewrite, budget, model)
    asks = not (as_list or as_json)
    with project(cases) as catalog, ExitStack() as stack:
        found = [(e, c) for e, c in cases_in(catalog) if isinstance(c, TaskCase) and can_review(c)]
        if not found:
            raise BadInput(
                f"{cases}: there is no task here whose reference is a commit, a patch or after/."
            )
        if asks or money:
            for folder in dict.fromkeys(case.folder.parent for _, case in found):
                stack.enter_context(sole_import(folder))
        wanted = [(e, c) for e, c in found if again or REVIEWED not in c.tags]
        reviews = [(experiment, stack.enter_context(opened(case))) for experiment, case in wanted]
        left = _rewrite(reviews, catalog, money, model) if money else {}
        pending = [each for _, each in reviews if each.flags or not flagged]
        pending.sort(key=lambda each: not each.flags)
        if asks:
            _go_through(pending)
        else:
            _list(pending, left, money, as_json=as_json)
        if any(each.changed for _, each in reviews) and (freeze := find_freeze(found[0][1].file)):
            renew = shlex.join(["agentbench", "freeze", str(cases)])
            _tell(f"Warning: {freeze} does not cover these changes. Renew it: {renew}")
    raise typer.Exit(1 if left else 0)


def _budget(rewrite: bool, usd: float | None, model: str | None) -> Budget | None:
    if not rewrite:
        if usd is not None or model:
            raise BadInput("--budget and --model are for --rewrite. Add it, or leave them out.")
        return None
    if usd is None or not 0 <= usd < math.inf:
        raise BadInput("--rewrite calls a model, so it needs a --budget in US dollars, such as 2.")
    return Budget(usd)


def _rewrite(
    reviews: Sequence[tuple[Experiment, CaseReview]],
    catalog: Catalog,
    budget: Budget,
    model: str | None,
) -> dict[str, str]:
    """Rewrite the flagged instructions, and return why any of them was not."""
    doubted = [(e, each) for e, each in reviews if each.flags and REVIEWED not in each.case.tags]
    experiments = dict.fromkeys(experiment for experiment, _ in doubted)
    rewriters = {each: _rewriter(each, catalog, budget, model) for each in experiments}
    left = {}
    try:
        for experiment, each in doubted:
            try:
                is_new = rewriters[experiment].rewrite(each)
            except NotRewritten as why:
                left[each.case.id] = str(why)
                _tell(f"{each.case.id}: not rewritten: {why}")
            else:
                done = "rewritten" if is_new else "already rewritten"
                _tell(f"{each.case.id}: {done}, with {counted(len(each.flags), 'flag')} left")
    except KeyboardInterrupt:
        _tell("Stopped. Each reply is saved, and the same command continues.")
        raise typer.Exit(INTERRUPTED) from None
    finally:
        spent = budget.spent
        cost = (
            "unknown" if spent.cost_usd is None else dollars(spent.cost_usd, partial=spent.partial)
        )
        _tell(f"Cost of rewriting: {cost}.")
    return left


def _rewriter(
    experiment: Experiment, catalog: Catalog, budget: Budget, model: str | None
) -> Rewriter:
    layout, registry = catalog.layout, catalog.registry
    arm = resolve_judge(experiment, RunRequest(id="review"), registry, os.environ).arm
    if model and arm.model:
        arm = arm.model_copy(update={"model": model})
    sandbox, _ = choose("auto", registry.sandboxes, os.environ, layout.private, [None])
    conditions = Conditions(environ=os.environ, sandbox=sandbox, prices=experiment.settings.prices)
    rewriter = Rewriter(experiment, arm, conditions, budget)
    rewriter.check()
    return rewriter


def _list(
    reviews: Sequence[CaseReview], left: dict[str, str], budget: Budget | None, *, as_json: bool
) -> None:
    doubted = [each for each in reviews if each.flags]
    lines = [line for each in doubted for line in (each.case.id, *_flag_lines(each))]
    lines.append(f"{len(doubted):,} of {counted(len(reviews), 'case')} flagged.")
    rows = [{"id": e.case.id, "flags": [asdict(flag) for flag in e.flags]} for e in reviews]
    data: dict[str, object] = {"cases": rows}
    if budget:
        spent = budget.spent
        data |= {"not_rewritten": left, "cost_usd": spent.cost_usd, "cost_partial": spent.partial}
    show(data, lines, as_json=as_json)


def _flag_lines(each: CaseReview) -> list[str]:
    return [f"  {flag.kind}: {flag.detail}" for flag in each.flags]


def _go_through(reviews: Sequence[CaseReview]) -> None:
    for each in reviews:
        if REVIEWED not in each.case.tags:
            each.update_tags()
    answers = []
    for number, each in enumerate(reviews, 1):
        if (answer := _decide(each, f"{number} of {len(reviews)}: {each.case.id}")) == "q":
            break
        answers.append(answer)
    kept, dropped = answers.count("k"), answers.count("d")
    print(f"\nKept {kept}, dropped {dropped}; {len(reviews) - kept - dropped} left to review.")


def _decide(each: CaseReview, title: str) -> str:
    """Show a case until the user is done with it, and return the last answer."""
    limit: int | None = SHOWN_LINES
    while True:
        is_cut = _display(each, title, limit)
        can_restore = each.original not in (None, each.instruction)
        choices = ["keep", "edit", "drop", "skip", *["more"] * is_cut, *["original"] * can_restore]
        match answer := _answer([*choices, "quit"]):
            case "e":
                _edit(each)
            case "m":
                limit = None
            case "o":
                each.replace_instruction(each.original or each.instruction)
            case "k":
                each.keep()
                return answer
            case "d":
                print(printable(f"Moved to {each.drop()}."))
                return answer
            case _:
                return answer


def _display(each: CaseReview, title: str, limit: int | None) -> bool:
    """Print a case, and return whether any of it was left out."""
    console = Console(markup=False, emoji=False, highlight=False)
    diffs = {"New tests": each.tests, "Reference": each.reference}
    panes = {"Instruction": _pane(each.instruction, None, {})}
    panes |= {name: _pane(text, limit, _STYLES) for name, text in diffs.items()}
    console.print()
    console.rule(Text(printable(title)))
    if console.width >= SIDE_BY_SIDE_COLUMNS:
        table = Table(expand=True)
        for name in panes:
            table.add_column(name, ratio=1, overflow="fold")
        table.add_row(*panes.values())
        console.print(table)
    else:
        # The instruction comes last, where it is still on the screen when the question is asked.
        for name, pane in reversed(panes.items()):
            console.print(f"\n{name}:", style="bold")
            # The bar keeps a project's text from passing for one of our own lines.
            for line in pane.split("\n"):
                console.print(Text("  | ") + line, soft_wrap=True)
    show(
        None, ["", "Flags:", *_flag_lines(each)] if each.flags else ["", "No flags."], as_json=False
    )
    return limit is not None and any(
        text.count("\n") >= limit or max(map(len, text.split("\n"))) > SHOWN_WIDTH
        for text in diffs.values()
    )


def _pane(text: str, limit: int | None, styles: dict[str, str]) -> Text:
    lines = escape_ci_commands(printable(text.replace("\r\n", "\n") or "(none)")).split("\n")
    cut = (f"{e[:SHOWN_WIDTH]}…" if limit and e[SHOWN_WIDTH:] else e for e in lines[:limit])
    shown = [Text(line.expandtabs(4), styles.get(line[:1], "")) for line in cut]
    if len(lines) > len(shown):
        shown.append(Text(f"… and {counted(len(lines) - len(shown), 'more line')}", "dim"))
    return Text("\n").join(shown)


def _answer(choices: Sequence[str]) -> str:
    question = ", ".join(f"[{each[0]}]{each[1:]}" for each in choices)
    while True:
        try:
            typed = input(f"{question}: ").strip().lower()
        except (EOFError, KeyboardInterrupt):
            return "q"
        if typed and any(typed in (each, each[0]) for each in choices):
            return typed[0]


def _edit(each: CaseReview) -> None:
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
    with scratch_folder() as scratch:
        file = scratch / INSTRUCTION_FILE
        file.write_text(f"{each.instruction}\n", encoding="utf-8")
        # Through the shell, as git does it: the variable may hold options.
        status = subprocess.run(
            ["sh", "-c", f'{editor} "$1"', editor, file], check=False
        ).returncode
        text = read_text(file) if file.exists() else ""
    if status:
        _tell(f"{editor} ended with status {status}, so nothing was changed. Set EDITOR.")
    elif not text.strip():
        _tell("An instruction cannot be empty, so nothing was changed.")
    else:
        each.replace_instruction(text)


def _tell(message: str) -> None:
    print(escape_ci_commands(printable(message)), file=sys.stderr, flush=True)
