"""The figures that the finance office sets. Money is in pence."""

PAYMENT_DAYS = 30
VAT_PERCENT = 20
REMINDER_FEE = 2_000
CREDIT_LIMIT = 500_000
