"""The program that proves each golden item."""

from pathlib import Path

from pytest_agentbench.kinds.drift.case import DriftCase, GoldenItem
from pytest_agentbench.kinds.drift.credit import examine
from pytest_agentbench.kinds.drift.ecosystems import ECOSYSTEMS
from pytest_agentbench.kinds.drift.running import Bench
from pytest_agentbench.values.errors import BadInput


def probe_file(case: DriftCase, item: GoldenItem) -> Path:
    """Return where an item's probe is."""
    return case.folder / "probes" / f"{item.id}{ECOSYSTEMS[case.ecosystem].suffix}"


def require_probes(case: DriftCase) -> None:
    """Raise `BadInput` if an item has no probe."""
    for item in case.golden:
        if not (file := probe_file(case, item)).is_file():
            raise BadInput(
                f"{case.file}: the golden item {item.id!r} has no probe. Write "
                f"{file.relative_to(case.folder)}, a program that passes on old and fails on new."
            )


def probe_problem(bench: Bench, item: GoldenItem) -> str | None:
    """Return why an item is not admitted: its probe must drift, and show this item alone."""
    comparison = examine(bench, probe_file(bench.case, item).read_bytes())
    match comparison.result:
        case "no_evidence":
            return f"The probe of {item.id} fails on the old version:\n{comparison.old.output}"
        case "unchanged":
            return f"The probe of {item.id} passes on the new version."
        case "flaky":
            return f"The probe of {item.id} does not give the same result each time."
    if item.id not in comparison.credited:
        return f"The edits of {item.id} do not break its probe, or a space after each `find` does."
    if others := [each for each in comparison.credited if each != item.id]:
        return f"The probe of {item.id} is also broken by the edits of {', '.join(others)}."
    return None
