import ast

from pytest_agentbench.kinds.regeneration.case import Faults
from pytest_agentbench.kinds.regeneration.faults import sample
from tests.kinds.regeneration.sample import SHIPPED, load, sizes

LIBRARY = '''\
def f(a: Literal[3], b=True):
    """a < b."""
    for x in a:  # a + b
        if x is not None and x not in "é + 1" or not x >= 10:
            b += x in a
'''


def test_faults_alter_only_what_runs_and_leave_valid_code(tmp_path):
    faults = sample(load(sizes(tmp_path, files={"subject/sizes.py": LIBRARY})), Faults(sample=99))
    assert sorted(f"{each.old}>{each.new}" for each in faults) == sorted(
        ["True>False", "and>or", "or>and", ">=>>", "10>11", "+=>-=", "in>not in", *["not>"] * 3]
    )
    trees = {ast.dump(ast.parse(each.applied(LIBRARY.encode()))) for each in faults}
    assert len(trees - {ast.dump(ast.parse(LIBRARY))}) == len(faults)


def test_the_sample_is_bounded_and_follows_the_seed():
    for name in ("vouchers", "durations", "pages"):
        case = load(SHIPPED / name)
        first, again, other = (sample(case, Faults(sample=5, seed=seed)) for seed in (0, 0, 1))
        assert len(first) == 5 and first == again != other
