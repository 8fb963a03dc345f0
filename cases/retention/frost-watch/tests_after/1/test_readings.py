from datetime import datetime

import pytest
from frost.readings import Reading, parse


def test_a_line_becomes_a_reading_as_it_stands():
    at = datetime(2031, 3, 4, 10, 0)
    assert parse("2031-03-04T10:00 mast-3 -1.5") == Reading(at, "mast-3", -1.5)
    assert parse("2031-03-04T10:00 quarry-2 85.0") == Reading(at, "quarry-2", 85.0)


def test_another_line_is_refused():
    for line in ("", "2031-03-04T10:00 mast-3", "noon mast-3 1.0", "2031-03-04T10:00 mast-3 cold"):
        with pytest.raises(ValueError):
            parse(line)
