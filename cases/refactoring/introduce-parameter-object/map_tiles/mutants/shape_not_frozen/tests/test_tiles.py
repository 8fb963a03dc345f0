from tiles import Bounds, contains, download_bytes, tiles_covering


def test_a_point_is_inside_or_outside():
    assert contains(Bounds(-10, 35, 30, 60), 2.3, 48.9)
    assert not contains(Bounds(-10, 35, 30, 60), -74.0, 40.7)


def test_an_area_across_greenwich_needs_two_tiles():
    assert tiles_covering(Bounds(-10, 35, 30, 60), 1) == {(0, 0), (1, 0)}


def test_every_zoom_level_counts_towards_the_download():
    assert download_bytes(Bounds(-10, 35, 30, 60), 1) == 60_000
