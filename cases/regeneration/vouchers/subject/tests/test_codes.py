import hashlib
import hmac
from unittest import mock

import pytest
from vouchers import Issuer
from vouchers.codes import _seal


def test_settings():
    issuer = Issuer(b"secret", valid_days=7)
    assert issuer.valid_days == 7


def test_seal():
    expected = hmac.new(b"secret", b"100-1", hashlib.sha256).hexdigest()[:10]
    assert _seal(b"secret", "100-1") == expected


def test_round_trip():
    issuer = Issuer(b"secret")
    code = issuer.issue(2500)
    assert issuer.redeem(code).cents == 2500


def test_bad_amount():
    issuer = Issuer(b"secret")
    with pytest.raises(ValueError, match="cannot be worth"):
        issuer.issue(-3)


def test_bad_code():
    issuer = Issuer(b"secret")
    with pytest.raises(ValueError) as caught:
        issuer.redeem("100-1-abc")
    assert "seal" in str(caught.value) or "parts" in str(caught.value)


def test_expiry():
    issuer = Issuer(b"secret")
    with mock.patch("time.time", return_value=0):
        code = issuer.issue(2500)
    with pytest.raises(ValueError, match="ran out"):
        issuer.redeem(code)
