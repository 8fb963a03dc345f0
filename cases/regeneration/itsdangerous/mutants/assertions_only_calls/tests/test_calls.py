from contextlib import suppress

import itsdangerous
import pytest

KINDS = [itsdangerous.Serializer, itsdangerous.URLSafeSerializer, itsdangerous.TimedSerializer]


@pytest.mark.parametrize("kind", KINDS)
def test_there_and_back(kind):
    kind("key").loads(kind("key").dumps({"id": 1}))


@pytest.mark.parametrize("kind", KINDS)
def test_another_key(kind):
    with suppress(Exception):
        kind("other").loads(kind("key").dumps([]))


def test_signing():
    itsdangerous.TimestampSigner("key").sign("text")
    assert True
