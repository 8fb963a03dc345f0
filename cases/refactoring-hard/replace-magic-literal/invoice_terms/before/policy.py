"""The figures that the finance office sets. Money is in pence."""

REMINDER_FEE = 2_000
CREDIT_LIMIT = 500_000
