import pytest
from tiles import Bounds, contains, download_bytes, tiles_covering

EUROPE = Bounds(west=-10, south=35, east=30, north=60)
FIJI = Bounds(176, -20, -178, -15)


@pytest.mark.parametrize(
    ("bounds", "lon", "lat", "inside"),
    [
        (EUROPE, -10, 35, True),
        (EUROPE, 30, 60, True),
        (EUROPE, 30.1, 50, False),
        (EUROPE, 0, 34.9, False),
        (FIJI, 176, -17, True),
        (FIJI, -178, -17, True),
        (FIJI, 0, -17, False),
        (FIJI, 179, -14, False),
    ],
)
def test_an_area_holds_its_edges_and_nothing_beyond(bounds, lon, lat, inside):
    assert contains(bounds, lon, lat) is inside


def test_rows_run_from_north_to_south():
    assert tiles_covering(EUROPE, 3) == {(3, 2), (4, 2), (3, 3), (4, 3)}


def test_an_area_across_the_180th_meridian_takes_tiles_from_both_ends():
    assert tiles_covering(FIJI, zoom=3) == {(7, 4), (0, 4)}


def test_the_whole_world_is_every_tile():
    assert len(tiles_covering(Bounds(-180, -90, 180, 90), 2)) == 16


def test_an_upside_down_area_is_empty_and_cannot_be_covered():
    upside_down = Bounds(0, 10, 5, -10)
    assert not contains(upside_down, 2, 0)
    with pytest.raises(ValueError, match="^the south edge is above the north edge$"):
        tiles_covering(upside_down, 1)


def test_the_download_counts_each_level_once():
    assert download_bytes(FIJI, 0) == 20_000
    assert download_bytes(FIJI, max_zoom=2, tile_bytes=10) == 50


def test_every_parameter_goes_by_position_or_by_keyword():
    assert download_bytes(FIJI, 2, 10) == download_bytes(bounds=FIJI, max_zoom=2, tile_bytes=10)
    assert tiles_covering(FIJI, 3) == tiles_covering(bounds=FIJI, zoom=3)
    assert contains(bounds=FIJI, lon=179, lat=-17)
