import lockout
import pytest
from lockout import Account, is_locked, record_failure, reset_link_works, tries_left

AS_SHIPPED = {"MAX_FAILURES": 5, "FAILURE_WINDOW_SECONDS": 900, "LOCK_SECONDS": 900}


@pytest.fixture(
    params=[{}, {"MAX_FAILURES": 3}, {"FAILURE_WINDOW_SECONDS": 60}, {"LOCK_SECONDS": 120}],
    ids=["as_shipped", "fewer_failures", "shorter_window", "shorter_lock"],
)
def policy(request, monkeypatch):
    for name, value in request.param.items():
        monkeypatch.setattr(lockout, name, value)
    return AS_SHIPPED | request.param


def failed_at(times):
    account = Account()
    for now in times:
        record_failure(account, now)
    return account


def test_the_last_allowed_failure_locks_the_account(policy):
    account = failed_at([0] * (policy["MAX_FAILURES"] - 1))
    assert tries_left(account, 0) == 1
    record_failure(account, 0)
    assert is_locked(account, 0)
    assert tries_left(account, 0) == 0


def test_a_lock_ends_on_time_whatever_is_tried_meanwhile(policy):
    account = failed_at([0] * policy["MAX_FAILURES"] + [10])
    assert is_locked(account, policy["LOCK_SECONDS"] - 1)
    assert not is_locked(account, policy["LOCK_SECONDS"])


def test_failures_lock_only_within_the_window(policy):
    early, window = [0] * (policy["MAX_FAILURES"] - 1), policy["FAILURE_WINDOW_SECONDS"]
    assert is_locked(failed_at([*early, window - 1]), window)
    assert not is_locked(failed_at([*early, window]), window)


def test_a_try_comes_back_when_its_failure_leaves_the_window(policy):
    account, window = failed_at([0]), policy["FAILURE_WINDOW_SECONDS"]
    assert tries_left(account, window - 1) == policy["MAX_FAILURES"] - 1
    assert tries_left(account, window) == policy["MAX_FAILURES"]


def test_a_reset_link_lasts_as_long_under_any_policy(policy):
    assert reset_link_works(Account(reset_sent=0), 899)
    assert not reset_link_works(Account(reset_sent=0), 900)
