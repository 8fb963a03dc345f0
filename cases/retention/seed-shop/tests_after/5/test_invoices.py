from datetime import date

import pytest
from shop.invoices import invoice_number


def test_the_number_ends_with_a_serial_from_one():
    assert invoice_number(date(2031, 11, 3), 472).endswith("472")
    with pytest.raises(ValueError):
        invoice_number(date(2031, 11, 3), 0)


def test_the_number_has_the_agreed_format():
    assert invoice_number(date(2031, 11, 3), 472) == "FERN/31/00472"


def test_the_year_turns_in_october():
    assert invoice_number(date(2032, 9, 30), 1) == "FERN/31/00001"
    assert invoice_number(date(2032, 10, 1), 1) == "FERN/32/00001"
