from frost.latest import latest
from frost.readings import parse


def test_each_sensor_has_its_newest_reading():
    new, old = parse("2031-03-05T10:00 mast-3 1.0"), parse("2031-03-04T11:00 mast-3 2.0")
    other = parse("2031-03-02T10:00 mast-5 3.0")
    assert latest([new, old, other]) == {"mast-3": new, "mast-5": other}
