import pytest
from manifests import BadManifest, parse_manifest


def test_a_manifest_is_read():
    delivery = parse_manifest("North\nP1; milk; sealed; 3 4\nP2; fish; open; -")
    assert delivery.carrier == "North"
    assert [(each.trace, each.sealed) for each in delivery.pallets] == [
        ([3, 4], True),
        (None, False),
    ]


def test_unknown_goods_are_refused():
    with pytest.raises(BadManifest):
        parse_manifest("North\nP1; paint; sealed; -")
