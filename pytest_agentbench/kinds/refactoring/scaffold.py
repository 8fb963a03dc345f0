"""A small refactoring that works as it is, for a user to make their own."""

import json
from pathlib import Path

_BEFORE = '''\
def calc(minutes):
    """Return the hours to bill. One that has begun counts in full."""
    return -(-minutes // 60)


def invoice(minutes, rate):
    return calc(minutes) * rate
'''
_AFTER = _BEFORE.replace("calc", "billable_hours")
_VISIBLE = """\
from billing import invoice


def test_whole_hours():
    assert invoice(120, 50) == 100
"""
_HELD_OUT = """\
from billing import billable_hours, invoice


def test_an_hour_that_has_begun_counts():
    assert billable_hours(61) == 2
    assert invoice(61, 50) == 100
"""


def files(folder: Path) -> dict[str, str]:
    """Return a case that takes its `refactoring` and `sample` from the last two folder names."""
    case = {
        "kind": "refactoring",
        "id": f"{folder.parent.name}/{folder.name}",
        "refactoring": folder.parent.name,
        "sample": folder.name,
        "instruction": "In billing.py, rename `calc` to `billable_hours(minutes)`.",
        "allowed_files": ["billing.py"],
        "shape": [
            {"kind": "defines_function", "in_file": "billing.py", "name": "billable_hours"},
            {"kind": "name_absent", "in_file": "billing.py", "name": "calc"},
        ],
    }
    mutant = _AFTER.replace("-(-minutes // 60)", "minutes // 60")
    found = {"case.json": f"{json.dumps(case, indent=2)}\n", "tests_after/test_hours.py": _HELD_OUT}
    for tree, module in {
        "before": _BEFORE,
        "after": _AFTER,
        "mutants/behavior_floor": mutant,
    }.items():
        own = {"__init__.py": "", "billing.py": module, "tests/test_billing.py": _VISIBLE}
        found |= {f"{tree}/{path}": text for path, text in own.items()}
    return found
