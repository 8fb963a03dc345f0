"""How well trials of unequal length fill many workers."""

import heapq
import re
import shutil
from collections.abc import Iterable, Iterator

from benchmarks.measuring import Bench, Cost, Row, ratio
from benchmarks.projects import ARM, UNTESTED, all_passed, experiment, recorded, require

WORKERS, RUNS = 16, 8
SLOW = (20, 12, 18, 10, 16, 20, 14, 17)
SECONDS = {
    f"c{case:02}": SLOW if case == 5 else tuple(1 + (case + run) % 4 for run in range(RUNS))
    for case in range(12)
}


def measure(bench: Bench) -> Iterator[Row]:
    """Time 96 sleeping trials, from the opening of the run folder to the last record."""
    cases = {
        name: {"case.toml": UNTESTED, "before/notes.txt": "".join(f"{s}\n" for s in seconds)}
        for name, seconds in SECONDS.items()
    }
    project = bench.write("sleepers", experiment('sleep "$(sed -n "$2p" notes.txt)"', cases))
    run, options = project / "run", (ARM, f"--runs={RUNS}")
    bench.pytest(project, *options, "--collect-only")
    order = re.findall(r"::trial\[(c\d+)-script-(\d+)\]", bench.log.read_text())
    ideal = greedy(SECONDS[case][int(trial) - 1] for case, trial in order)

    def ours() -> Cost:
        cost = bench.pytest(project, *options, f"-n{WORKERS}", f"--bench-out={run}")
        require(recorded(run), all_passed(cases, RUNS), "Our run")
        began, ended = ((run / name).stat().st_mtime for name in ("run.json", "trials.jsonl"))
        shutil.rmtree(run)
        return Cost(ended - began, cost.cpu_s)

    costs = bench.interleaved({"ours (CPU with start-up)": ours}) | {"greedy": [Cost(ideal, 0)]}
    title = f"{len(order)} sleeping trials on {WORKERS} workers"
    yield Row(title, ratio(*costs.values()), "times a greedy schedule", costs, at_most=1.15)


def greedy(durations: Iterable[float]) -> float:
    """Return when the last ends, if each in turn goes at no cost to the first free worker."""
    free_at = [0.0] * WORKERS
    for duration in durations:
        heapq.heapreplace(free_at, free_at[0] + duration)
    return max(free_at)
