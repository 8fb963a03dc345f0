from payroll import Employee, Shift, payslip

CLERK = Employee("clerk", hourly_cents=2000)


def test_an_ordinary_day_is_paid_at_the_plain_rate():
    slip = payslip(CLERK, [Shift("mon", 510, unpaid_break=30)])
    assert (slip["regular_minutes"], slip["gross_cents"]) == (480, 16000)


def test_a_long_day_earns_overtime():
    slip = payslip(CLERK, [Shift("mon", 600)])
    assert (slip["overtime_minutes"], slip["gross_cents"]) == (120, 22000)


def test_a_sixth_day_earns_overtime():
    shifts = [Shift(day, 480) for day in ("mon", "tue", "wed", "thu", "fri", "sat")]
    assert payslip(CLERK, shifts)["overtime_minutes"] == 480
