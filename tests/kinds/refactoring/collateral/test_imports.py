import pytest

from tests.kinds.refactoring.sample import AFTER, VISIBLE, collateral, make_case


@pytest.mark.parametrize(
    "added",
    [
        "import os.path",
        "from os import path",
        "try:\n    import os\nexcept ImportError:\n    pass",
        "def f():\n    import math, os",
        "def f():\n    return __import__('os')",
        "def f(name):\n    return __import__(name)",
        "def f():\n    load = __import__\n    return load('os')",
        "def f():\n    exec('import os')",
        "def f():\n    return __builtins__['__import__']('os')",
        "import pytest",
        "import tests.test_post",
        "import tests_after",
    ],
)
def test_a_new_import_is_found_wherever_it_is(case, added):
    assert "a new import" in collateral(case, AFTER + added)


def test_an_allowed_module_may_be_imported_but_not_used_to_import_others(tmp_path):
    case = make_case(tmp_path, allowed_imports=["importlib"])
    head = AFTER + "from importlib import import_module as load\ndef f():\n"
    assert not collateral(case, head + "    load('math')")
    assert "import of `os`" in collateral(case, head + "    load('os.path')")


def test_future_known_and_own_modules_are_not_new(tmp_path):
    case = make_case(tmp_path, allowed_files=["post.py", "rates/air.py", "tests/test_post.py"])
    post = AFTER.replace("import math", "from __future__ import annotations\nimport math")
    files = {
        "post.py": post + "from math import floor\nfrom rates import air\n",
        "rates/air.py": "import math\nfrom . import air\n",
        "tests/test_post.py": "import pytest\nimport post\n" + VISIBLE,
    }
    assert not collateral(case, files)


def test_an_allowed_file_that_was_never_written_is_not_the_cases_module(tmp_path):
    case = make_case(tmp_path, allowed_files=["post.py", "json.py"])
    assert "import of `json`" in collateral(case, AFTER + "import json")
