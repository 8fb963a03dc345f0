from collections import Counter
from itertools import product

from hypothesis import given
from hypothesis import strategies as st

from pytest_agentbench.experiments.trial import cases_in_shard, interleaved
from pytest_agentbench.values.record import TrialKey

SIZES = st.tuples(st.integers(1, 6), st.integers(1, 4), st.integers(1, 4))


def keys(cases, arms, runs):
    return [
        TrialKey("e", f"c{c}", f"a{a}", n + 1)
        for c, a, n in product(*map(range, (cases, arms, runs)))
    ]


@given(SIZES)
def test_every_case_has_its_first_trial_before_any_second_and_the_lead_turns(size):
    cases, arms, _ = size
    order = interleaved(keys(*size), lambda key: key)
    assert sorted(order) == keys(*size)
    assert [key.trial for key in order] == sorted(key.trial for key in order)
    leads = Counter(key.arm for key in order[: cases * arms : arms])
    assert max(leads.values()) - min(leads[f"a{a}"] for a in range(arms)) <= 1


@given(SIZES, st.integers(1, 8))
def test_shards_hold_each_case_once_and_are_even(size, count):
    shards = [cases_in_shard(keys(*size), (index + 1, count)) for index in range(count)]
    assert sorted(case for shard in shards for case in shard) == sorted(
        {k[:2] for k in keys(*size)}
    )
    assert max(map(len, shards)) - min(map(len, shards)) <= 1
