"""Gift vouchers whose codes can be checked without a database."""

from vouchers.codes import Expired, Forged, Issuer, Malformed, Voucher

__all__ = ["Expired", "Forged", "Issuer", "Malformed", "Voucher"]
