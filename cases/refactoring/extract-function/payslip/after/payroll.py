"""Weekly payslips for hourly staff. Money is in cents and time is in minutes."""

from dataclasses import dataclass

STANDARD_DAY = 8 * 60
OVERTIME_PERCENT = 150


@dataclass(frozen=True)
class Employee:
    name: str
    hourly_cents: int
    contract_minutes: int = 40 * 60


@dataclass(frozen=True)
class Shift:
    day: str
    minutes: int
    unpaid_break: int = 0


def pay_for(minutes, hourly_cents, percent=100):
    """Return the pay for a stretch of time, with half a cent rounded up."""
    return (minutes * hourly_cents * percent + 3000) // 6000


def split_overtime(weekly_limit, daily_minutes):
    """Return a week's regular minutes and its overtime minutes."""
    regular = 0
    overtime = 0
    for worked in daily_minutes:
        ordinary = min(worked, STANDARD_DAY, weekly_limit - regular)
        regular += ordinary
        overtime += worked - ordinary
    return regular, overtime


def payslip(employee, shifts):
    """Return what one week's shifts earn."""
    by_day = {}
    for shift in shifts:
        if shift.unpaid_break > shift.minutes:
            raise ValueError(f"the break on {shift.day} is longer than the shift")
        by_day[shift.day] = by_day.get(shift.day, 0) + shift.minutes - shift.unpaid_break
    daily_minutes = list(by_day.values())
    weekly_limit = employee.contract_minutes

    regular, overtime = split_overtime(weekly_limit, daily_minutes)

    gross = pay_for(regular, employee.hourly_cents)
    gross += pay_for(overtime, employee.hourly_cents, OVERTIME_PERCENT)
    return {
        "name": employee.name,
        "regular_minutes": regular,
        "overtime_minutes": overtime,
        "gross_cents": gross,
    }
