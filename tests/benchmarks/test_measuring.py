import subprocess
import sys

import pytest

from benchmarks.measuring import Cost, Row, Wrong, ratio
from benchmarks.projects import require
from benchmarks.schedule import WORKERS, greedy
from tests.project import CHECKOUT

# Its own process, which then adopts orphans and waits for every child.
MEASURE = """
import sys
from pathlib import Path
from benchmarks.measuring import Bench
spin = "import os, time\\nif not os.fork():\\n while time.process_time() < 0.3: pass"
folder = Path(sys.argv[1])
print(Bench(folder, None, 1).run([sys.executable, "-S", "-c", spin], folder).cpu_s)
"""


def test_the_cpu_time_of_an_orphan_is_counted(tmp_path):
    printed = subprocess.check_output([sys.executable, "-c", MEASURE, tmp_path], cwd=CHECKOUT)
    assert float(printed) >= 0.29


def test_a_row_sets_the_ratio_of_medians_against_its_target():
    sides = {"theirs": [Cost(s, 1) for s in (6, 90, 7)], "ours": [Cost(s, 1) for s in (2, 1, 3)]}
    figure = ratio(*sides.values())
    missed, met = (Row("Job", figure, "times", sides, at_least=n) for n in (4, 2.5))
    assert str(missed).startswith("Job: 3.50 times (target at least 4): MISSED\n")
    assert met.met
    assert not Row("Job", figure, "times", sides, at_most=2).met


@pytest.mark.parametrize("found", [{}, {("a", 1): "error"}, {("a", 1): "passed", ("a", 2): "x"}])
def test_a_missing_wrong_or_extra_outcome_gives_no_figure(found):
    with pytest.raises(Wrong, match="1 wrong outcomes"):
        require(found, {("a", 1): "passed"}, "It")


def test_a_greedy_schedule_gives_each_trial_to_the_first_free_worker():
    assert greedy([20, *[1] * (WORKERS - 1), 20]) == 21
