from textwrap import indent

import pytest

from tests.kinds.refactoring.sample import holds


def f(body):
    return f"def f(x):\n{indent(body, '    ')}\n"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("'Doc.'\nif not x:\n    return\nx()", True),
        ("if not x:\n    raise ValueError", True),
        ("if not x:\n    return 0\nelif x < 0:\n    return 1\nx()", True),
        ("'Doc.'", False),
        ("y = 1\nif not x:\n    return", False),
        ("if not x:\n    x()\n    return", False),
        ("if not x:\n    return 0\nelse:\n    return 1", False),
        ("if not x:\n    return 0\nelse:\n    if x:\n        return 1", False),
        ("if not x:\n    return 0\nelif x:\n    x()", False),
        ("if False:\n    return", False),
        ("if x and 0:\n    return", False),
        ("if True:\n    return x", False),
    ],
)
def test_a_guard_comes_first_only_leaves_and_can_go_both_ways(body, expected):
    assert holds(f(body), "starts_with_guard", inside="f") is expected


@pytest.mark.parametrize(
    ("body", "depth"),
    [
        ("if x: ...\nif x: ...", 1),
        ("if x: ...\nelif x: ...\nelif x: ...\nelse: ...", 1),
        ("for _ in x:\n    if x:\n        return [1 if x else 2 for _ in x if x]", 1),
        ("if x: ...\nelse:\n    if x: ...", 2),
        ("if x: ...\nelif x:\n    if x: ...", 2),
        ("if x:\n    with x:\n        if x: ...", 2),
    ],
)
def test_elif_is_flat_but_an_if_under_else_is_nested(body, depth):
    assert holds(f(body), "max_if_depth", inside="f", n=depth)
    assert not holds(f(body), "max_if_depth", inside="f", n=depth - 1)


def test_statements_are_counted_at_any_depth_without_the_docstring():
    source = f("'Doc.'\nfor y in x:\n    if y:\n        y(); y()\nreturn x")
    assert holds(source, "max_statements", inside="f", n=5)
    assert not holds(source, "max_statements", inside="f", n=4)
