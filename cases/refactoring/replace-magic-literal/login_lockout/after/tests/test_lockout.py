from lockout import Account, is_locked, record_failure, record_success, tries_left


def test_five_wrong_passwords_lock_the_account_for_a_while():
    account = Account()
    for now in range(5):
        record_failure(account, now)
    assert not record_success(account, 60)
    assert not is_locked(account, 1000)


def test_a_right_password_clears_the_count():
    account = Account()
    record_failure(account, 0)
    assert tries_left(account, 1) == 4
    assert record_success(account, 2)
    assert tries_left(account, 3) == 5
