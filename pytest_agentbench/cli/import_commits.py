"""`agentbench import commits`."""

import os
import shlex
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from pytest_agentbench.cli.import_progress import progress
from pytest_agentbench.cli.output import AsJson, show
from pytest_agentbench.cli.project import project
from pytest_agentbench.errors import BadInput
from pytest_agentbench.experiments.layout import DEFAULT_ROOT, EXPERIMENT_FILE
from pytest_agentbench.experiments.settings import ExperimentSettings
from pytest_agentbench.importers.commits.case_files import is_flagged
from pytest_agentbench.importers.commits.clone import Clone
from pytest_agentbench.importers.commits.experiment_file import (
    BARE,
    BASELINE,
    arms_to_compare,
    todays_instructions,
    write_experiment,
)
from pytest_agentbench.importers.commits.first_run import FirstRun
from pytest_agentbench.importers.commits.flags import FLAGGED
from pytest_agentbench.importers.commits.importer import MAX_BROKEN_IN_A_ROW, Importer, sole_import
from pytest_agentbench.importers.commits.ledger import DROPPED_FILE, Decision
from pytest_agentbench.importers.commits.recipe import Recipe
from pytest_agentbench.importers.commits.revision import revision_at
from pytest_agentbench.importers.commits.todays.setup import TodaysSetup
from pytest_agentbench.sandboxes.choice import choose
from pytest_agentbench.store.freeze import find_freeze
from pytest_agentbench.text.loading import read_table, validated
from pytest_agentbench.text.strings import counted, printable

INTERRUPTED = 130


def commits(
    repo: Annotated[Path, typer.Argument(help="A clone, or a project's folder in one.")],
    limit: Annotated[int, typer.Option(min=1, help="Stop when there are this many cases.")] = 50,
    out: Annotated[Path | None, typer.Option(help="By default cases/<repo name>.")] = None,
    ref: Annotated[str, typer.Option(help="The commit from which to go back.")] = "HEAD",
    setup: Annotated[
        list[str] | None,
        typer.Option(help="A command that installs dependencies; may be repeated. '' for none."),
    ] = None,
    test_command: Annotated[
        str | None,
        typer.Option(
            help="In place of the recipe's. {tests} is the test files, {report} the results."
        ),
    ] = None,
    test_format: Annotated[
        str | None, typer.Option(help="junit, go, tap or libtest, if the command does not show it.")
    ] = None,
    test_report: Annotated[
        str | None, typer.Option(help="A glob of the reports that the command writes.")
    ] = None,
    jobs: Annotated[
        int | None, typer.Option(min=1, help="Commits tried at once; by default one a core, to 8.")
    ] = None,
    sandbox: Annotated[str, typer.Option(help="auto, bubblewrap, container or none.")] = "auto",
    as_json: AsJson = False,
    without_tests: Annotated[
        bool, typer.Option("--without-tests", help="Also keep commits that add no test.")
    ] = False,
) -> None:
    """Turn a repository's history into cases. Exit 1 if it gives none."""
    recipe = Recipe.given(setup, test_command, test_format, test_report)
    clone = Clone.at(repo)
    head = clone.resolve(ref)
    first = FirstRun.of(recipe, revision_at(clone, head))
    shown = out or Path(DEFAULT_ROOT, clone.name)
    folder = shown.resolve()
    with project() as catalog:
        known = catalog.registry.sandboxes
        hidden = [*catalog.layout.private, clone.top, folder]
        chosen, warning = choose(sandbox, known, dict(os.environ), hidden, [None])
    if warning:
        print(f"Warning: {warning}", file=sys.stderr)
    instructions = todays_instructions(clone)
    with sole_import(folder):
        left_out = write_experiment(folder, instructions, TodaysSetup.of(clone))
        settings = _settings(folder / EXPERIMENT_FILE)
        importer = Importer(clone, folder, recipe, chosen, without_tests=without_tests)
        try:
            _run(importer, first, limit, jobs or min(os.cpu_count() or 1, 8))
        except KeyboardInterrupt:
            kept = counted(len(importer.cases), "case")
            print(f"Stopped with {kept} saved. The same command goes on.", file=sys.stderr)
            raise typer.Exit(INTERRUPTED) from None
    warnings = [*_shortfall(importer, limit), *_weak_comparison(settings, bool(instructions))]
    warnings += left_out
    if importer.written and (freeze := find_freeze(folder / EXPERIMENT_FILE)):
        renew = shlex.join(["agentbench", "freeze", str(shown)])
        warnings.append(f"{freeze} does not cover what was written. Renew it: {renew}")
    _conclude(importer, shown, settings, warnings, as_json=as_json)
    raise typer.Exit(0 if importer.cases else 1)


def _settings(file: Path) -> ExperimentSettings:
    settings = validated(ExperimentSettings, read_table(file), file)
    if settings.kind not in (None, "task"):
        raise BadInput(f"{file}: kind: commits make cases of the kind 'task'. Give another --out.")
    return settings


def _run(importer: Importer, first: FirstRun, limit: int, jobs: int) -> None:
    with progress(importer, limit) as say:

        def tell(decision: Decision) -> None:
            line = f"[{len(importer.cases)}/{limit}] {decision.line}"
            say(line, "green" if decision.case else "dim")

        say(printable("\n".join(first.lines)), "")
        if len(importer.cases) < limit and not importer.is_proven:
            say(importer.prove(first), "")
        importer.run(first.revision.commit, limit=limit, jobs=jobs, tell=tell)


def _shortfall(importer: Importer, limit: int) -> Iterator[str]:
    if len(importer.cases) >= limit:
        return
    if not (obstacle := importer.obstacle):
        yield f"The history gives {counted(len(importer.cases), 'case')}, not {limit}."
        return
    problem = (
        f"The tests of {MAX_BROKEN_IN_A_ROW} commits in a row could not be run, so no older one "
        f"was tried. Give --setup or --test-command. At {obstacle.commit[:8]}: {obstacle.detail}"
    )
    if not importer.cases:
        raise BadInput(problem)
    yield problem


def _weak_comparison(settings: ExperimentSettings, has_instructions: bool) -> Iterator[str]:
    if has_instructions and not any(arm.files for arm in settings.arms.values()):
        yield (
            f"No arm in {EXPERIMENT_FILE} has today's instruction files, which old commits lack. "
            "Add one that copies them in with `files`, or move that file away and import again."
        )
    elif not has_instructions and settings.arms.keys() == {BASELINE, BARE}:
        yield (
            f"The working tree has no CLAUDE.md or AGENTS.md, so {BARE} and {BASELINE} may not "
            f"differ at all. Add the arm that you want to compare to {EXPERIMENT_FILE}."
        )


def _conclude(
    importer: Importer,
    out: Path,
    settings: ExperimentSettings,
    warnings: list[str],
    *,
    as_json: bool,
) -> None:
    dropped = importer.ledger.dropped
    flagged = sorted(name for name in importer.cases if is_flagged(out / name))
    reasons = Counter(each.reason for each in dropped).most_common()
    lines = [f"{counted(len(importer.cases), 'case')} in {out} ({len(importer.written)} written)."]
    if dropped:
        tally = ", ".join(f"{count} {reason}" for reason, count in reasons)
        lines.append(f"Dropped {counted(len(dropped), 'commit')}: {tally}.")
        lines.append(f"Each is explained in {out / DROPPED_FILE}.")
    lines += [f"Warning: {printable(each)}" for each in warnings]
    arms = arms_to_compare(settings.arms)
    check, compare = (
        shlex.join(["pytest", str(out), f"--arms={','.join(names)}"])
        for names in (["reference", "null"], arms or [BASELINE, BARE])
    )
    if importer.cases:
        doubts = f'; {len(flagged):,} flagged, which -m "not {FLAGGED}" leaves out' * bool(flagged)
        lines += ["", f"Read the instructions{doubts}:"]
        lines.append(f"  {shlex.join(['agentbench', 'review', str(out)])}")
        lines += ["Check the cases, for free:", f"  {check}"]
        lines += ["Then run the experiment, which calls a model:", f"  {compare}"]
    data = {
        "out": str(out),
        "cases": sorted(importer.cases),
        "written": sorted(importer.written),
        "flagged": flagged,
        "dropped": [d.model_dump(include={"commit", "title", "reason", "detail"}) for d in dropped],
        "warnings": warnings,
        "next": [check, compare] if importer.cases else [],
    }
    show(data, lines, as_json=as_json)
