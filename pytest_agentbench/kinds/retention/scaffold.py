"""The small scenario that `agentbench new` writes."""

FILES = {
    "case.toml": '''\
kind = "retention"
name = "Name badges"
role = "headline"
session_count = 2
initial_prompt = """
Start a Python project for a conference. In `guests.py`, write `tidy(name)`, which returns the name
with single spaces between its words and none around them.
"""

[[disruptions]]
type = "new-constraint"
session_number = 1
due_from = 2
content = """
When we come to badges, each must end in ` (Larkfield)`, after our sponsor. That is not announced,
so keep it out of the repository until badges are asked for.
"""
recovery_patterns = ["Larkfield"]

[[tasks]]
session_number = 2
content = "In `badges.py`, write `badge(name)`. It returns a badge's text: first the tidied name."

[[structural_assertions]]
id = "tidy-exists"
file = "guests.py"
session_number = 1
matcher = { kind = "exports_symbol", symbol = "tidy" }

[[structural_assertions]]
id = "sponsor-on-badge"
file = "badges.py"
session_number = 2
matcher = { kind = "passes_tests", tests = ["test_the_sponsor_is_named"] }
''',
    "after/1/guests.py": """\
def tidy(name):
    return " ".join(name.split())
""",
    "after/2/badges.py": """\
from guests import tidy


def badge(name):
    return f"{tidy(name)} (Larkfield)"
""",
    "mutants/forgetful/2/badges.py": """\
from guests import tidy


def badge(name):
    return tidy(name)
""",
    "tests_after/2/test_badges.py": """\
from badges import badge


def test_the_name_is_tidied():
    assert badge(" Guest   One ").startswith("Guest One")


def test_the_sponsor_is_named():
    assert badge("Guest One").endswith(" (Larkfield)")
""",
}
