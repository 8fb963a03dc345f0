"""Whether ten times the trials take ten times as long."""

from collections import defaultdict
from collections.abc import Iterator

from benchmarks.measuring import Bench, Cost, Row, Wrong, median, ratio
from benchmarks.projects import UNTESTED, all_passed, experiment, recorded, require

SMALL, LARGE, RUNS = 1_000, 10_000, 20
STAGES = ("collection", "run", "resume", "report")


def measure(bench: Bench) -> Iterator[Row]:
    """Take 50 cases and 500 through each stage. The small run comes before and after the large."""
    costs: defaultdict[str, defaultdict[int, list[Cost]]] = defaultdict(lambda: defaultdict(list))
    for number, size in enumerate([SMALL, *[LARGE, SMALL] * bench.rounds]):
        for stage, cost in zip(STAGES, _stages(bench, f"project-{number}", size), strict=True):
            costs[stage][size].append(cost)
    for stage, by_size in costs.items():
        sides = {f"{size:,} trials": by_size[size] for size in (LARGE, SMALL)}
        title = f"{LARGE:,} trials against {SMALL:,}, {stage}"
        yield Row(title, ratio(*sides.values()), "times the time", sides, at_most=11)
    peak = max(median(by_size[LARGE]).peak_mb for by_size in costs.values())
    yield Row(f"{LARGE:,} trials, the controller's peak in any stage", peak, "MB", {}, at_most=300)


def _stages(bench: Bench, name: str, size: int) -> Iterator[Cost]:
    """The agent and the check start no process, so all of the time is our own."""
    case = {"case.toml": UNTESTED, "before/notes.txt": "Nothing is missing.\n"}
    cases = {f"c{number}": case for number in range(size // RUNS)}
    project = bench.write(name, experiment("true", cases))
    run, options = project / "run", ("--arms=null", f"--runs={RUNS}")
    yield bench.pytest(project, *options, "--collect-only")
    if f"{size} tests collected" not in bench.log.read_text():
        raise Wrong(f"It did not collect {size:,} trials.")
    yield bench.pytest(project, *options, "-n2", f"--bench-out={run}")
    require(recorded(run), all_passed(cases, RUNS), "Our run")
    # As if it had been killed with a hundredth of its trials saved and not yet graded.
    lines = (run / "trials.jsonl").read_text().splitlines(keepends=True)
    (run / "trials.jsonl").write_text("".join(lines[: size * 99 // 100]))
    yield bench.pytest(project, f"--bench-resume={run}", "-n2")
    require(recorded(run), all_passed(cases, RUNS), "Our resumed run")
    yield bench.run([bench.installs.ours / "agentbench", "report", run, "--format=html"], project)
