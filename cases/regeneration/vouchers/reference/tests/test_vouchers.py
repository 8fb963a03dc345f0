import pytest
from vouchers import Expired, Forged, Issuer, Malformed

CODE = "1500-130-e765f05a33"


def on_day(day, second=0, **settings):
    return Issuer(b"till", clock=lambda: day * 86_400 + second, **settings)


@pytest.mark.parametrize(
    ("cents", "code"), [(1, "1-130-b5e7189209"), (50_000, "50000-130-dc49c16bfa")]
)
def test_a_code_holds_the_worth_the_last_day_and_a_seal(cents, code):
    assert on_day(100).issue(cents) == code


def test_the_days_of_validity_move_the_last_day():
    assert on_day(100, valid_days=2).issue(1500) == "1500-102-04e715e732"


@pytest.mark.parametrize("cents", [0, 50_001])
def test_a_worth_outside_the_range_is_refused(cents):
    with pytest.raises(ValueError):
        on_day(100).issue(cents)


@pytest.mark.parametrize("typed", [CODE, f" {CODE.upper()} "])
def test_a_code_is_good_to_the_end_of_its_last_day(typed):
    assert on_day(130, second=86_399).redeem(typed) == (1500, 130)


def test_a_day_later_it_has_expired():
    with pytest.raises(Expired) as caught:
        on_day(131).redeem(CODE)
    assert caught.value.days_late == 1


@pytest.mark.parametrize(
    ("typed", "error"), [("1500-130", Malformed), (f"{CODE}-1", Malformed), (f"9{CODE}", Forged)]
)
def test_a_code_that_we_did_not_issue_is_refused(typed, error):
    with pytest.raises(error):
        on_day(100).redeem(typed)
