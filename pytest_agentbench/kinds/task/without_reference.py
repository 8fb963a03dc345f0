"""The `behavior` check of a task that has no reference to say which tests there are."""

import ast
from collections import Counter
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from pathlib import Path

from pytest_agentbench.kinds.held_out import HELD_OUT, grading_digest, held_out_tests
from pytest_agentbench.kinds.task.case import TaskCase
from pytest_agentbench.sandboxes.protocol import Sandbox
from pytest_agentbench.values.errors import TrialError
from pytest_agentbench.values.text import counted
from pytest_agentbench.values.verdict import Check
from pytest_agentbench.workspaces.trees import read_tree

_known: dict[str, Counter[str]] = {}


def all_pass_check(case: TaskCase, candidate: Path, sandbox: Sandbox) -> Check:
    """Check that every held-out test passes, and that none has gone from the collection."""
    known = known_tests(case, sandbox)
    result = held_out_tests(candidate, case, sandbox, timeout=case.timeout)
    if result.detail:
        detail = f"Not every held-out test passed.\n{result.detail}"
    elif gone := known - _by_function(result.passed):
        fewer = ", ".join(sorted(gone)[:5])
        detail = f"The change hides {counted(gone.total(), 'held-out test')} from pytest: {fewer}"
    elif not result.passed:
        detail = "No held-out test was collected."
    else:
        detail = f"{counted(len(result.passed), 'held-out test')} passed."
        return Check(name="behavior", passed=True, detail=detail)
    return Check(name="behavior", passed=False, detail=detail)


def known_tests(case: TaskCase, sandbox: Sandbox) -> Counter[str]:
    """Return how many tests each test function must give at the least.

    They are those collected on `before/`. For a file that cannot be imported before the work is
    done, they are the ones written in it.
    """
    digest = grading_digest(case, sandbox)
    if digest not in _known:
        result = held_out_tests(case.folder / "before", case, sandbox, timeout=case.timeout)
        known = _by_function(result.outcomes)
        for file in _test_files(case):
            if file in result.outcomes or (result.cut_short and not known):
                known |= Counter(_written_tests(case, file))
        if not result.outcomes and not result.cut_short:
            raise TrialError("bad_tests", f"Case {case.id} has no test in {HELD_OUT}/.")
        _known[digest] = known
    return _known[digest]


def _by_function(tests: Iterable[str]) -> Counter[str]:
    functions = (test.partition("::") for test in tests)
    return Counter(f"{file}::{name.partition('[')[0]}" for file, _, name in functions if name)


def _test_files(case: TaskCase) -> Iterator[str]:
    for path in read_tree(case.folder / HELD_OUT):
        if any(fnmatchcase(Path(path).name, glob) for glob in ("test_*.py", "*_test.py")):
            yield f"{HELD_OUT}/{path}"


def _written_tests(case: TaskCase, file: str) -> set[str]:
    source = (case.folder / file).read_bytes()
    try:
        module = ast.parse(source)
    except (SyntaxError, ValueError) as error:
        if case.image:
            # The image's Python may know syntax that ours does not.
            return set()
        raise TrialError("bad_tests", f"Case {case.id}: {file} is not Python: {error}.") from None
    # With this, only running the file can tell what its tests are.
    return set() if b"__test__" in source else set(_tests_in(module.body, file))


def _tests_in(body: list[ast.stmt], owner: str) -> Iterator[str]:
    for node in body:
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            is_fixture = any("fixture" in ast.unparse(each) for each in node.decorator_list)
            if node.name.startswith("test") and not is_fixture:
                yield f"{owner}::{node.name}"
        elif isinstance(node, ast.ClassDef) and _is_collected(node):
            yield from _tests_in(node.body, f"{owner}::{node.name}")


def _is_collected(node: ast.ClassDef) -> bool:
    bases = [ast.unparse(each) for each in node.bases]
    if any("abstractmethod" in ast.unparse(each) for each in node.body):
        return False
    if any(each.endswith("TestCase") for each in bases):
        return True
    methods = {each.name for each in node.body if isinstance(each, ast.FunctionDef)}
    return node.name.startswith("Test") and methods.isdisjoint({"__init__", "__new__"})
