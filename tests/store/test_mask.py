import json

from hypothesis import given
from hypothesis import strategies as st

from pytest_agentbench.store.mask import Mask

SECRET = 'sk-"secret"/0123'


@given(st.integers(-40, 5) | st.integers(-(2**14) - 40, -(2**14) + 5))
def test_a_secret_is_masked_wherever_a_read_cuts_it(tmp_path_factory, offset):
    path = tmp_path_factory.getbasetemp() / "log"
    before = b"x" * (2**20 + offset)
    path.write_bytes(before + SECRET.encode() * 2 + b"y")
    assert b"".join(Mask([SECRET]).file(path)) == before + b"[masked][masked]y"


def test_a_secret_is_masked_as_json_and_urls_spell_it():
    data = {SECRET: [json.dumps(SECRET), "?key=sk-%22secret%22%2F0123", 3]}
    assert Mask([SECRET]).json(data) == {"[masked]": ['"[masked]"', "?key=[masked]", 3]}


def test_a_placeholder_key_does_not_damage_the_work():
    assert Mask(["dummy", ""])(b"def dummy(): pass") == b"def dummy(): pass"
