import pytest

from tests.kinds.refactoring.sample import AFTER, BEFORE, collateral, make_case

BOX = "class Box:\n    def size(self):\n        'In cm.'\n        return 1\n"


def hidden(statement):
    return f"\ndef later(post=None):\n    {statement}\n"


@pytest.mark.parametrize(
    "added",
    [
        "label = str",
        "def label(grams): ...",
        "from math import ceil as label",
        "del label",
        hidden("global label; label = str"),
        hidden("globals()['label'] = str"),
        hidden("names = globals(); names.update({'label': str})"),
        hidden("import post as me; me.label = str"),
        hidden("label.__defaults__ = (1,)"),
    ],
)
def test_a_protected_function_may_not_be_rebound(case, added):
    assert "post.py::label is protected, and is rebound" in collateral(case, AFTER + added)


@pytest.mark.parametrize("added", ["label = 1", "post.label = 1", "setattr(post, 'label', 1)"])
def test_a_local_or_an_attribute_of_the_same_name_is_no_rebinding(case, added):
    assert not collateral(case, AFTER + hidden(added))


def test_a_protected_function_keeps_its_tree_but_not_its_layout(case):
    assert not collateral(case, AFTER.replace('f"{grams} g"', "(  # unit\n f'{grams} g')"))
    assert "was changed" in collateral(case, AFTER.replace("} g", "} kg"))
    assert "was removed" in collateral(case, AFTER.replace("def label", "def tag"))


@pytest.mark.parametrize(
    "box",
    [
        BOX.replace("In cm.", "In mm."),
        BOX + "    size = len\n",
        BOX + "Box.size = len\n",
        BOX + "Box = dict\n",
        BOX + "    def grow(self):\n        self.size = len\n",
        BOX + hidden("setattr(Box, 'size', len)"),
        BOX + hidden("other = Box; del other.size"),
    ],
)
def test_a_protected_method_may_not_be_changed_or_replaced(tmp_path, box):
    case = make_case(tmp_path, BEFORE + BOX, AFTER + BOX, protected=["post.py::Box.size"])
    assert "Box.size is protected" in collateral(case, AFTER + box)


def test_another_module_may_not_rebind_a_protected_name(tmp_path):
    case = make_case(tmp_path, allowed_files=["post.py", "shop.py"])
    shop = "import post\ndef open_shop():\n    post.label = str\n"
    assert "rebound at shop.py:3" in collateral(case, {"shop.py": shop})
