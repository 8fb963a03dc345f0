from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_agentbench.workspaces.blobs import masked
from pytest_agentbench.workspaces.trees import CHUNK

SECRET = b"sk-dummy-0123456789"


def mask(raw):
    return raw.replace(SECRET, b"*")


@settings(max_examples=25)
@given(st.integers(0, 40))
def test_a_secret_is_masked_wherever_the_stream_is_cut(shift):
    raw = b"x" * (CHUNK - 40_000 + shift) + SECRET * 4000
    assert b"".join(masked([raw[:CHUNK], raw[CHUNK:]], mask)) == mask(raw)
