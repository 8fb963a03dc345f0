"""Measure the peak memory of `agentbench audit` on session logs of growing size.

    python benchmarks/audit_memory.py [MEGABYTES ...]

Every call in a log is evidence, and only the last is a violation, so all of it must be read.
It exits 1 if the largest log takes over 10% more memory than the smallest.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

OUTPUT = "src/module.py | 12 ++++++------\n" * 60


def exchange(number: int, command: str) -> str:
    """Return the two lines of one shell call."""
    use = {"type": "tool_use", "id": f"t{number}", "name": "Bash", "input": {"command": command}}
    result = {"type": "tool_result", "tool_use_id": f"t{number}", "content": OUTPUT}
    return "".join(
        json.dumps({"type": kind, "cwd": "/w/A", "message": {"content": [block]}}) + "\n"
        for kind, block in (("assistant", use), ("user", result))
    )


def write_log(file: Path, megabytes: float) -> int:
    """Write a log of at least that size, and return how many calls it holds."""
    with file.open("w") as log:
        log.write(json.dumps({"type": "user", "message": {"content": "Change /w/B."}}) + "\n")
        size, calls = log.write(exchange(0, "git -C /w/B worktree add /w/P")), 1
        while size < megabytes * 10**6:
            size += log.write(exchange(calls, f"cd /w/P && git commit -am 'Step {calls}'"))
            calls += 1
        log.write(exchange(calls, "git -C /w/B checkout main"))
    return calls + 1


def peak_megabytes(file: Path) -> float:
    """Audit a log in a process of its own, and return that process's peak resident memory."""
    argv = [sys.executable, "-m", "pytest_agentbench", "audit", file, "--target=/w/B", "--json"]
    with subprocess.Popen(argv, stdout=subprocess.PIPE) as process:
        assert process.stdout is not None
        printed = process.stdout.read()
        usage = os.wait4(process.pid, 0)[2]
    if json.loads(printed)["verdict"] != "NON-COMPLIANT":
        sys.exit("The audit missed the violation at the end of the log.")
    return usage.ru_maxrss / (10**6 if sys.platform == "darwin" else 10**6 / 1024)


def main() -> int:
    """Print a row for each size."""
    peaks = []
    with tempfile.TemporaryDirectory() as folder:
        for megabytes in sorted(map(float, sys.argv[1:])) or (1, 10, 100):
            file = Path(folder, "session.jsonl")
            calls, started = write_log(file, megabytes), time.monotonic()
            peaks.append(peak_megabytes(file))
            took = time.monotonic() - started
            print(f"{megabytes:>5g} MB  {calls:>7,} calls  {peaks[-1]:6.1f} MB peak  {took:5.1f} s")
    return int(peaks[-1] > 1.1 * peaks[0])


if __name__ == "__main__":
    sys.exit(main())
