import payroll
import pytest
from payroll import Employee, Shift, payslip


@pytest.mark.parametrize(
    ("limit", "days", "expected"),
    [
        (2400, [], (0, 0)),
        (2400, [480], (480, 0)),
        (2400, [481], (480, 1)),
        (2400, [480] * 5, (2400, 0)),
        (2400, [480] * 5 + [1], (2400, 1)),
        (2400, [600] * 5, (2400, 600)),
        (2400, [720, 720, 720, 300], (1740, 720)),
        (1200, [500, 500, 500], (1200, 300)),
        (0, [60], (0, 60)),
    ],
)
def test_a_minute_over_either_limit_is_overtime_once(limit, days, expected):
    assert payroll.split_overtime(limit, days) == expected


def test_the_list_of_days_is_left_as_it_was():
    days = [600, 100]
    payroll.split_overtime(2400, days)
    assert days == [600, 100]


def test_the_payslip_reports_what_the_new_function_returns(monkeypatch):
    monkeypatch.setattr(payroll, "split_overtime", lambda weekly_limit, daily_minutes: (60, 120))
    slip = payslip(Employee("cook", 1000), [Shift("mon", 180)])
    assert (slip["regular_minutes"], slip["overtime_minutes"]) == (60, 120)


def test_split_shifts_count_as_one_day():
    slip = payslip(Employee("cook", 1000), [Shift("mon", 300), Shift("mon", 300, 30)])
    assert (slip["regular_minutes"], slip["overtime_minutes"]) == (480, 90)


def test_a_part_timer_earns_overtime_beyond_the_contract():
    shifts = [Shift("mon", 540), Shift("tue", 540)]
    assert payslip(Employee("porter", 1501, contract_minutes=900), shifts) == {
        "name": "porter",
        "regular_minutes": 900,
        "overtime_minutes": 180,
        "gross_cents": 29270,
    }


def test_a_week_off_earns_nothing():
    assert payslip(Employee("cook", 1000), [])["gross_cents"] == 0


def test_a_break_longer_than_its_shift_is_refused():
    with pytest.raises(ValueError, match="break on tue"):
        payslip(Employee("cook", 1000), [Shift("tue", 20, 30)])
