import hashlib
import hmac
import time
from typing import NamedTuple

MAX_CENTS = 50_000
DAY = 86_400


class Voucher(NamedTuple):
    cents: int
    last_day: int


class Malformed(ValueError):
    pass


class Forged(ValueError):
    pass


class Expired(ValueError):
    def __init__(self, days_late):
        super().__init__(f"the voucher ran out {days_late} days ago")
        self.days_late = days_late


def _seal(key, body):
    return hmac.new(key, body.encode(), hashlib.sha256).hexdigest()[:10]


class Issuer:
    """Makes and redeems codes of the form cents-day-seal. `clock` gives Unix time."""

    def __init__(self, key, valid_days=30, clock=None):
        self.key = key
        self.valid_days = valid_days
        self._clock = clock

    def _today(self):
        return int((self._clock or time.time)()) // DAY

    def issue(self, cents):
        if cents <= 0 or cents > MAX_CENTS:
            raise ValueError(f"a voucher cannot be worth {cents} cents")
        body = f"{cents}-{self._today() + self.valid_days}"
        return f"{body}-{_seal(self.key, body)}"

    def redeem(self, code):
        parts = code.strip().lower().split("-")
        if len(parts) != 3:
            raise Malformed("a code has three parts")
        cents, last_day, seal = parts
        if not hmac.compare_digest(seal.encode(), _seal(self.key, f"{cents}-{last_day}").encode()):
            raise Forged("the seal does not match")
        late = self._today() - int(last_day)
        if late > 0:
            raise Expired(late)
        return Voucher(int(cents), int(last_day))
