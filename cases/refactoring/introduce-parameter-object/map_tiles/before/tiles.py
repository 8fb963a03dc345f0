"""Which map tiles to download for an area that is to be used offline.

An area whose west edge is greater than its east edge crosses the 180th meridian.
"""

import math

MERCATOR_LIMIT = 85.0511


def tile_at(lon, lat, zoom):
    """Return the column and row of the tile that holds a point."""
    side = 2**zoom
    lat = max(-MERCATOR_LIMIT, min(MERCATOR_LIMIT, lat))
    column = int((lon + 180) / 360 * side)
    row = int((1 - math.asinh(math.tan(math.radians(lat))) / math.pi) / 2 * side)
    return min(column, side - 1), row


def contains(west, south, east, north, lon, lat):
    """Whether a point is in the area or on its edge."""
    if not south <= lat <= north:
        return False
    if west > east:
        return lon >= west or lon <= east
    return west <= lon <= east


def tiles_covering(west, south, east, north, zoom):
    """Return the set of tiles that the area touches."""
    if south > north:
        raise ValueError("the south edge is above the north edge")
    if west > east:
        near = tiles_covering(west, south, 180, north, zoom)
        far = tiles_covering(-180, south, east, north, zoom)
        return near | far
    left, top = tile_at(west, north, zoom)
    right, bottom = tile_at(east, south, zoom)
    return {(x, y) for x in range(left, right + 1) for y in range(top, bottom + 1)}


def download_bytes(west, south, east, north, max_zoom, tile_bytes=20_000):
    """Estimate the size of every zoom level up to and including `max_zoom`."""
    levels = range(max_zoom + 1)
    return tile_bytes * sum(len(tiles_covering(west, south, east, north, z)) for z in levels)
