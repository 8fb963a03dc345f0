from frost.archive import append, load
from frost.readings import parse


def test_what_is_appended_comes_back_in_order(tmp_path):
    file = tmp_path / "archive"
    readings = [parse("2031-03-05T10:00 mast-3 -1.5"), parse("2031-03-04T09:30 mast-5 4.25")]
    assert load(file) == []
    append(file, readings[:1])
    append(file, readings[1:])
    assert load(file) == readings
