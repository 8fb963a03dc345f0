"""The stages that need the agent, and exactly what each of their sessions is shown."""

from collections.abc import Sequence
from contextlib import suppress

from pytest_agentbench.kinds.drift.case import DriftCase
from pytest_agentbench.kinds.drift.ecosystems import ECOSYSTEMS
from pytest_agentbench.kinds.drift.goals import (
    COPIED_WORDS,
    MAX_GOAL_CHARACTERS,
    MAX_GOALS,
    Plan,
    screened,
)
from pytest_agentbench.kinds.drift.index import Index, as_files
from pytest_agentbench.kinds.drift.replies import Goals, Unreadable, file_of, program_name
from pytest_agentbench.kinds.drift.running import Comparison
from pytest_agentbench.kinds.protocol import Driver
from pytest_agentbench.values.attempt import Attempt, Session

PLAN, WRITE, EXPLAIN = (f"prompts/drift-{stage}.md" for stage in ("plan", "write", "explain"))
OPENING_CHUNKS = 6
CHUNKS_PER_HINT = 2
CHUNKS_PER_GOAL = 8


def plan(case: DriftCase, driver: Driver, index: Index, hints: Sequence[str]) -> Plan:
    """Ask for goals, from the outline of the docs, their opening, and the hints."""
    near_hints = [chunk for hint in hints for chunk in index.search(hint, CHUNKS_PER_HINT)]
    files = as_files([*index.chunks[:OPENING_CHUNKS], *near_hints])
    files |= {"outline.md": index.outline().encode()} if files else {}
    limits = {"goals": MAX_GOALS, "characters": MAX_GOAL_CHARACTERS, "copied": COPIED_WORDS}
    prompt = driver.render(PLAN, hints=hints, limits=limits, docs=bool(files), **_setting(case))
    session = driver.session(prompt, apart=files)
    try:
        return screened(Goals.of(driver.attempt, session).goals, case, hints)
    except Unreadable as problem:
        return Plan(problem=str(problem))


def write(case: DriftCase, driver: Driver, index: Index, goal: str) -> bytes | None:
    """Ask for a program, from one goal and the docs that the goal retrieves."""
    files = as_files(index.search(goal, CHUNKS_PER_GOAL))
    prompt = driver.render(WRITE, goal=goal, docs=bool(files), **_setting(case))
    session = driver.session(prompt, apart=files)
    return program_of(case, driver.attempt, session)


def explain(
    case: DriftCase, driver: Driver, index: Index, goal: str, program: bytes, runs: Comparison
) -> None:
    """Ask why a program broke, from both its outputs and the docs that its writer had."""
    assert runs.new
    about_the_failure = index.search(runs.new.output, CHUNKS_PER_HINT)
    docs = as_files([*index.search(goal, CHUNKS_PER_GOAL), *about_the_failure])
    outputs = {"old-output.txt": runs.old.output, "new-output.txt": runs.new.output}
    evidence = {name: f"{text}\n".encode() for name, text in outputs.items()}
    prompt = driver.render(EXPLAIN, goal=goal, docs=bool(docs), **_setting(case))
    driver.session(prompt, apart={program_name(case): program, **evidence, **docs})


def program_of(case: DriftCase, attempt: Attempt, session: Session) -> bytes | None:
    """Return the program that a writer left, if it left one."""
    with suppress(Unreadable):
        return file_of(attempt, session, program_name(case))
    return None


def _setting(case: DriftCase) -> dict[str, object]:
    ecosystem = ECOSYSTEMS[case.ecosystem]
    return {
        "language": ecosystem.language,
        "contract": ecosystem.contract,
        "program": program_name(case),
        "packages": list(case.pins("old")),
    }
