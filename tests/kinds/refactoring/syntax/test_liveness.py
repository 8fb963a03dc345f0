from textwrap import indent

import pytest

from tests.kinds.refactoring.sample import holds

HEAD = "import sys\nfrom contextlib import suppress\nfrom typing import TYPE_CHECKING\n"


def calls_g(body, head="", before=None):
    source = f"{HEAD}{head}\ndef g(): ...\ndef f(x):\n{indent(body, '    ')}\n"
    return holds(source, "calls", before, callee="g", inside="f")


@pytest.mark.parametrize(
    "test",
    [
        *("False", "0", "None", "''", "()", "[]", "{}", "not True", "not 1", "1 > 2", "1 - 1"),
        *("x and False", "0 or ''", "TYPE_CHECKING", "not __debug__", "bool(0)", "1 in ()"),
        *("None is not None", "1 == 2 < x"),
        *("1 // 2", "2 % 2", "1 & 0", "f''", "len('') > 0", "any([])", "range(3, 3)"),
        *("not __name__", "__name__ == '__main__'", "(0 if True else 1)", "(0 if x else None)"),
        *("(True and False) == True", "(not 1) is True"),
    ],
)
def test_a_call_under_a_test_that_is_always_false_is_dead(test):
    assert not calls_g(f"if {test}:\n    g()")


@pytest.mark.parametrize(
    "body",
    [
        "if True:\n    pass\nelse:\n    g()",
        "while False:\n    g()",
        "match 1:\n    case 2:\n        g()",
        "for _ in ():\n    g()",
        "for _ in range(0):\n    g()",
        "return False and g()",
        "return x or True or g()",
        "return x if 1 else g()",
        "return [g() for _ in x if False]",
        "assert True, g()",
        "never = False\nif never:\n    g()",
        "return 1\ng()",
        "raise ValueError\ng()",
        "assert False\ng()",
        "sys.exit()\ng()",
        "for _ in x:\n    continue\n    g()",
        "for _ in x:\n    break\n    g()",
        "if x:\n    return 1\nelif x > 1:\n    return 2\nelse:\n    raise ValueError\ng()",
        "if True:\n    return 1\ng()",
        "while True:\n    for _ in x:\n        break\ng()",
        "with x:\n    return 1\ng()",
        "try:\n    return x()\nexcept OSError:\n    raise\ng()",
        "try:\n    x()\nfinally:\n    return 1\ng()",
        "try:\n    pass\nexcept OSError:\n    g()",
        "try:\n    return x()\nexcept OSError:\n    pass\nelse:\n    g()",
        "match x:\n    case 1:\n        return 1\n    case _:\n        return 2\ng()",
        "match x:\n    case 1 if False:\n        g()",
        "def unused():\n    g()",
        "def unused():\n    g()\n    unused()",
        "def a():\n    g()\ndef b():\n    a()",
        "def inner():\n    g()\ninner",
        "def inner():\n    g()\nif 0:\n    inner()",
        "class Unused:\n    def run(self):\n        g()",
        "lambda: g()",
        "unused = lambda: g()",
        "unused = [lambda: g()]",
        "unused = [lambda: g(), x()]",
        "unused = also = lambda: g()",
        "unused, y = lambda: g(), x()\nreturn y",
        "(unused := lambda: g())",
        "unused = lambda: g()\nif unused:\n    x()",
        "unused = lambda: g()\nalias = [unused, x()]\nreturn alias is None",
        "try:\n    unused = {x.key: lambda: g()}\nexcept OSError:\n    pass",
        "for _ in [lambda: g()]:\n    x()",
        "assert lambda: g()",
        "return (lambda: g()) and x",
        "def inner(unused=lambda: g()): ...\ninner()",
        "return x(lambda y, *, unused=lambda: g(): y)",
        "(g() for _ in x)",
        "y: g() = 1\nreturn y",
        "return g",
    ],
)
def test_a_call_that_can_never_run_is_dead(body):
    assert not calls_g(body)


@pytest.mark.parametrize(
    "body",
    [
        "g()",
        "unused = g()",
        "if x:\n    return 1\ng()",
        "if False:\n    return 1\ng()",
        "if False:\n    pass\nelse:\n    g()",
        "if g() and False:\n    pass",
        "return x and g()",
        "return False or g()",
        "while True:\n    if x():\n        break\ng()",
        "while True:\n    g()",
        "for _ in x:\n    return 1\ng()",
        "for _ in x:\n    continue\nelse:\n    g()",
        "found = False\nfor _ in x:\n    found = True\nif found:\n    g()",
        "items = []\nitems.extend(x)\nif items:\n    g()",
        "if list(y for y in x):\n    return\ng()",
        "try:\n    return x()\nexcept OSError:\n    pass\ng()",
        "try:\n    return x()\nfinally:\n    g()",
        "with suppress(KeyError):\n    return x[0]\ng()",
        "match x:\n    case 1:\n        return 1\ng()",
        "def inner():\n    g()\nreturn inner",
        "def a():\n    g()\ndef b():\n    a()\nb()",
        "@x.register\ndef hook():\n    g()",
        "key = lambda y: g()\nreturn sorted(x, key=key)",
        "return (lambda: g())()",
        "return x or (lambda: g())",
        "x.hook = lambda: g()",
        "global hook\nhook = lambda: g()",
        "unused = step = lambda: g()\nstep()",
        "step, y = lambda: g(), x()\nreturn step",
        "first, *rest = x(), x(), lambda: g()\nreturn rest",
        "steps = {'a': lambda: g(), 'b': x()}\nalias = steps\nreturn alias[x]()",
        "for step in [lambda: g()]:\n    step()",
        "return [step() for step in [lambda: g()]]",
        "if step := (lambda: g()):\n    step()",
        "def inner(step=lambda: g()):\n    step()\ninner()",
        "def inner():\n    step()\nstep = lambda: g()\ninner()",
        "step = [lambda: g(), x()]\nreturn locals()",
        "return sum(g() for _ in x)",
        "return f'{g()}'",
        "yield 1\ng()",
        "if x % 2:\n    g()",
        "if 1 // 0:\n    g()",
        "if f'{x}':\n    g()",
        "if (x and 0) == 0:\n    g()",
        "if 0 if x else 1:\n    g()",
        "for _ in range(0, x):\n    g()",
        "for _ in range(3, 0, -1):\n    g()",
        "if sum([], x):\n    g()",
        "match x:\n    case 2:\n        g()",
    ],
)
def test_a_call_that_can_run_is_live(body):
    assert calls_g(body)


def test_a_new_flag_is_constant_but_a_switch_that_the_module_had_is_not():
    body, head = "if DEBUG:\n    g()", "DEBUG = False"
    assert not calls_g(body, head, before="")
    assert calls_g(body, head, before=head)
