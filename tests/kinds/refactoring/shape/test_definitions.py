import pytest

from tests.kinds.refactoring.sample import holds

F = "def f(a): ...\n"
METHOD = "class C:\n    def m(self): ...\n"


@pytest.mark.parametrize(
    ("signature", "params", "expected"),
    [
        ("a, b=1", ["a", "b"], True),
        ("b, a", ["a", "b"], False),
        ("a", [], False),
        ("a, /, *rest, key, **more", ["a", "*rest", "key", "**more"], True),
        ("*rest", ["rest"], False),
        ("a, *, key", ["a", "key"], True),
        ("a, *, key", ["a", "*", "key"], True),
        ("a, key", ["a", "*", "key"], False),
    ],
)
def test_parameters_are_compared_in_order_with_their_stars(signature, params, expected):
    source = f"async def f({signature}): ..."
    assert holds(source, "defines_function", name="f", params=params) is expected


@pytest.mark.parametrize(
    "source",
    [
        "f = lambda a: a",
        "if False:\n    def f(a): ...",
        "def outer():\n    def f(a): ...",
        "class C:\n    def f(a): ...",
        F + "f = print",
        F + "del f",
        F + "from os import getcwd as f",
        F + "def f(b): ...",
        F + "for f in (print,): ...",
        F + "def swap():\n    global f\n    f = print",
        F + "globals()['f'] = print",
        F + "globals().update(f=print)",
        F + "import sys\nsetattr(sys.modules[__name__], 'f', print)",
    ],
)
def test_a_function_that_is_not_in_force_is_not_defined(source):
    assert not holds(source, "defines_function", name="f", params=["a"])


@pytest.mark.parametrize(
    "rest",
    [
        "def other(f):\n    f = 1",
        "def other(m):\n    m.f = 1",
        "[f for f in ()]",
        "if __name__ == '__main__':\n    f = f(1)",
    ],
)
def test_another_use_of_the_name_leaves_a_function_defined(rest):
    assert holds(F + rest, "defines_function", name="f")


def test_a_method_is_addressed_through_its_class():
    assert holds(METHOD, "defines_function", name="C.m", params=["self"])
    assert not holds(METHOD + "C.m = print", "defines_function", name="C.m")
    assert not holds(METHOD + "C = dict", "defines_function", name="C.m")


def test_a_property_is_not_replaced_by_its_setter_or_by_setting_it():
    source = (
        "class C:\n    def __init__(self):\n        self.m = 1\n"
        "    @property\n    def m(self): ...\n    @m.setter\n    def m(self, value): ...\n"
    )
    assert holds(source, "defines_function", name="C.m", params=["self"])


@pytest.mark.parametrize(
    ("source", "name", "expected"),
    [
        ("def new(): ...", "old", True),
        ("class C:\n    def old(self): ...", "old", True),
        ("from moved import old", "old", True),
        ("def f():\n    old = 1", "old", True),
        ("class C:\n    def f(self):\n        self.old = 1", "C.old", True),
        ("if False:\n    def old(): ...", "old", False),
        ("def new(): ...\nold = new", "old", False),
        ("from m import new as old", "old", False),
        ("globals()['old'] = 1", "old", False),
        ("def f():\n    def old(): ...", "old", False),
        (METHOD + "    old = m", "C.old", False),
        (METHOD + "C.old = C.m", "C.old", False),
    ],
)
def test_a_removed_name_may_not_live_on_as_an_alias_or_nested(source, name, expected):
    assert holds(source, "not_defines", name=name) is expected


@pytest.mark.parametrize(
    ("head", "dataclass", "frozen"),
    [
        ("from dataclasses import dataclass\n@dataclass", True, False),
        ("from dataclasses import dataclass as record\n@record(frozen=True)", True, True),
        ("import dataclasses as dc\n@dc.dataclass(frozen=False)", True, False),
        ("from dataclasses import dataclass\nrec = dataclass(frozen=True)\n@rec", True, True),
        ("import dataclasses\nmark = dataclasses.dataclass()\nrec = mark\n@rec", True, False),
        ("from dataclasses import *\nrec = dataclass(frozen=True)\nrec = id\n@rec", False, False),
        ("def dataclass(c): return c\n@dataclass", False, False),
        ("from typing import final as dataclass\n@dataclass", False, False),
        ("", False, False),
    ],
)
def test_only_the_real_decorator_makes_a_dataclass(head, dataclass, frozen):
    source = f"{head}\nclass C:\n    a: int"
    assert holds(source, "defines_class", name="C")
    assert holds(source, "defines_class", name="C", dataclass=True) is dataclass
    assert holds(source, "defines_class", name="C", frozen=True) is frozen


def test_fields_are_the_annotated_ones_in_order():
    source = "class C:\n    a: int\n    n: ClassVar[int]\n    z = 1\n    b: int = 0"
    assert holds(source, "defines_class", name="C", fields=["a", "b"])
    assert not holds(source, "defines_class", name="C", fields=["b", "a"])
    assert not holds("def C(): ...", "defines_class", name="C")


@pytest.mark.parametrize(
    ("source", "value", "expected"),
    [
        ("N = 1", 1, True),
        ("N: int = -1", -1, True),
        ("M, N = 1, -0.5", -0.5, True),
        ("N = None", None, True),
        ("N = ('a', 1)", ["a", 1], True),
        ("N = {'a': 1}", {"a": 1}, True),
        ("N = ('a', True)", ["a", 1], False),
        ("N = 1.0", 1, False),
        ("N = True", 1, False),
        ("N = 1", True, False),
        ("N = 1 + 0", 1, False),
        ("N: int", None, False),
        ("N = 1\nN += 1", 1, False),
        ("N = 1\nN = 2", 1, False),
        ("def f():\n    N = 1", 1, False),
    ],
)
def test_a_constant_has_that_value_and_type(source, value, expected):
    assert holds(source, "defines_constant", name="N", value=value) is expected


@pytest.mark.parametrize(
    ("added", "expected"),
    [
        ("def new(): ...", True),
        ("import os", True),
        ("def new():\n    local = 1", True),
        ("if __name__ == '__main__':\n    result = f(1)", True),
        ("def other(): ...", False),
        ("def new():\n    return sorted([], key=lambda x: -x)", True),
        ("def new():\n    hidden = lambda: 1", False),
        ("    extra = lambda self: 1", False),
        ("    extra = property(lambda self: 1)", False),
        ("    extra = m", False),
        ("EXTRA = 1", False),
        ("    def extra(self): ...", False),
        ("def new():\n    def hidden(): ...", False),
        ("class new:\n    def m(self): ...", False),
    ],
)
def test_nothing_new_is_defined_but_the_names_given(added, expected):
    before = F + METHOD
    assert holds(before + added, "defines_only", before, names=["new"]) is expected


def test_inlining_may_name_a_lambda_that_was_an_argument():
    before = "def f(x):\n    return apply(lambda y: -y, x)"
    inlined = "def f(x):\n    step = lambda y: -y\n    return step(x)"
    assert holds(inlined, "defines_only", before, names=[])


def test_what_moves_with_a_renamed_definition_is_not_new():
    before = METHOD + "def f():\n    def inner(): ..."
    renamed = before.replace("C", "D").replace("def f", "def g")
    assert holds(renamed, "defines_only", before, names=["D", "g"])
