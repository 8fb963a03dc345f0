import pytest

from tests.kinds.refactoring.sample import VISIBLE, collateral, make_case

BEFORE = '''\
"""A shop."""
import math, re
import plugins
from typing import NamedTuple

__all__ = ["Cart", "total"]
RATE = 2
TAX = 3
HOOKS = []
HOOKS.append("first")
HOOKS.append("second")

def tidy(text):
    """Squeeze spaces."""
    return re.sub(" +", " ", text)

class Cart(NamedTuple):
    size: int
    weight: int
    def empty(self):
        return not self.size
    def cost(self):
        return total(self.size)

def total(size):
    return round(math.ceil(size) * RATE)

DEFAULT = total(1)

if __name__ == "__main__":
    print(total(2))
'''
AFTER = (
    BEFORE.replace("total(self.size)", "total(Order(self.size))")
    .replace("def total(size)", "class Order(NamedTuple):\n    size: int\n\ndef total(order)")
    .replace("ceil(size)", "ceil(order.size)")
    .replace("total(1)", "total(Order(1))")
    .replace("total(2)", "total(Order(2))")
)
END = "DEFAULT = total(Order(1))\n"


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    return make_case(tmp_path_factory.mktemp("shop"), BEFORE, AFTER, protected=[])


def edited(old, new):
    assert old in AFTER
    return AFTER.replace(old, new)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"""A shop."""', "# A shop of orders."),
        ("Squeeze spaces.", "Leave single spaces."),
        ("import math, re\nimport plugins", "import plugins\nimport re\nimport math"),
        ('["Cart", "total"]', '("total", "Order", "Cart")'),
        ("RATE = 2\nTAX = 3", "TAX = 3\nRATE = 2"),
        (END, "ONE = Order(size=1)\nDEFAULT = total(ONE)\n"),
        (END, END + "def _helper(size=RATE * 2):\n    print(size)\n"),
        (END, END + "SIZES = frozenset('s m'.split())\nWORD = re.compile('a')\n"),
        ("print(total(Order(2)))", "order = Order(2)\n    print(total(order))"),
        ("    def cost", "    @property\n    def order(self): ...\n    def cost"),
    ],
)
def test_taste_and_harmless_additions_pass(shop, old, new):
    assert not collateral(shop, edited(old, new))


def test_an_import_may_go_with_its_last_use(shop):
    source = edited("import math, re", "import re\nfrom math import ceil")
    assert not collateral(shop, source.replace("math.ceil", "ceil"))


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        ("TAX = 3", "TAX = 3.0", "`TAX = 3` (it was at post.py:8)"),
        ("TAX = 3", "", "changed or removed"),
        ('" +"', '" *"', "`def tidy(text):`"),
        ("not self.size", "self.size == 0", "`def empty(self):`"),
        ("class Cart(NamedTuple)", "class Cart", "bases or decorators"),
        ("    def cost", "    def __bool__(self): ...\n    def cost", "`__bool__` is given"),
        ("size: int\n    weight: int", "weight: int\n    size: int", "must stay above"),
        ('"first")\nHOOKS.append("second"', '"second")\nHOOKS.append("first"', "must stay above"),
        ("import plugins\n", "", "import of `plugins` was removed"),
        ("import math, re", "import math", "import of `re` was removed"),
        ('["Cart", "total"]', '["total"]', "`Cart` was removed from `__all__`"),
    ],
)
def test_what_the_reference_leaves_alone_must_stay(shop, old, new, fault):
    assert fault in collateral(shop, edited(old, new))


@pytest.mark.parametrize(
    ("added", "fault"),
    [
        ("TAX = 4", "`TAX` is given a new meaning"),
        ("del TAX", "`TAX` is given a new meaning"),
        ("import math as re", "`re` is given a new meaning"),
        ("def tidy(text): ...", "`tidy` is given a new meaning"),
        ("def f():\n    global TAX\n    TAX = 4", "`TAX` is given a new meaning"),
        ("def f():\n    globals()['TAX'] = 4", "alters what the task leaves alone"),
        ("round = int", "`round` is given a new meaning"),
        ("def __getattr__(name): ...", "`__getattr__` is given a new meaning"),
        ("print('loaded')", "it calls `print` on import"),
        ("LOG = open('log', 'w')", "it calls `open`"),
        ("def f(log=open('log')): ...", "it calls `open`"),
        ("class Loud:\n    print()", "it calls `print`"),
        ("@plugins.register\ndef f(): ...", "it calls `register`"),
        ("HOOKS.append('first')", "it calls `append`"),
        ("AGAIN = total(Order(1))", "it calls `total`"),
        ("HOOKS[0] = 1", "sets an item of `HOOKS`"),
        ("math.pi = 3", "sets `.pi`"),
        ("from math import *", "imports `math.*`"),
    ],
)
def test_a_new_side_effect_or_meaning_is_a_fault(shop, added, fault):
    assert fault in collateral(shop, AFTER + added)


def test_tests_may_be_renamed_and_given_data_but_not_patch_the_module(case):
    def faults(tests):
        return collateral(case, {"tests/test_post.py": tests})

    assert not faults(VISIBLE.replace("test_label", "test_tag") + "PRICE = postage(1)\n")
    assert "sets `.old`" in faults(VISIBLE + "import post\npost.old = post.steps\n")
