from vouchers import Issuer


def test_a_code():
    assert Issuer(b"till", clock=lambda: 8_640_000).issue(1500) == "1500-130-e765f05a33"
