from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from pytest_agentbench.agents.relay.parts import Parts

STREAM = (
    ': hello\r\n\r\nevent: a\r\ndata: {"a":\r\ndata: "é"}\r\n\r\ndata: [\n\ndata:{"b":1}'.encode()
)


@given(st.lists(st.integers(0, len(STREAM))))
def test_events_are_the_same_wherever_the_chunks_end(cuts):
    edges = [0, *sorted(cuts), len(STREAM)]
    parts = Parts(streamed=True)
    found = [part for a, b in pairwise(edges) for part in parts.feed(STREAM[a:b])]
    assert list(filter(None, [*found, *parts.finish()])) == [{"a": "é"}, {"b": 1}]
