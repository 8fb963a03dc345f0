"""What the plugin costs a suite that does not use it."""

from collections.abc import Iterator
from functools import partial

from benchmarks.measuring import Bench, Row, ratio

FILES, TESTS = 10, 20


def measure(bench: Bench) -> Iterator[Row]:
    """Run 200 tests that do nothing, since the shortest suite shows a fixed cost most."""
    tests = "".join(f"def test_{n}():\n    assert {n} >= 0\n" for n in range(TESTS))
    files = {f"test_{n}.py": tests for n in range(FILES)}
    project = bench.write("suite", {"pytest.ini": "[pytest]\n", **files})
    argv = [bench.installs.ours / "pytest", "-q"]
    bench.run(argv, project)  # pytest compiles the tests and each plugin once.
    costs = bench.interleaved(
        {
            "installed": partial(bench.run, argv, project),
            "-p no:agentbench": partial(bench.run, [*argv, "-pno:agentbench"], project),
        }
    )
    slower = 100 * (ratio(*costs.values()) - 1)
    yield Row("An unrelated suite", slower, "% slower", costs, at_most=3)
