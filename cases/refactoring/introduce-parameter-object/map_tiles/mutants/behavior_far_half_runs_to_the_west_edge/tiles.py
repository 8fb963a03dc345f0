"""Which map tiles to download for an area that is to be used offline.

An area whose west edge is greater than its east edge crosses the 180th meridian.
"""

import math
from dataclasses import dataclass

MERCATOR_LIMIT = 85.0511


@dataclass(frozen=True)
class Bounds:
    west: float
    south: float
    east: float
    north: float


def tile_at(lon, lat, zoom):
    """Return the column and row of the tile that holds a point."""
    side = 2**zoom
    lat = max(-MERCATOR_LIMIT, min(MERCATOR_LIMIT, lat))
    column = int((lon + 180) / 360 * side)
    row = int((1 - math.asinh(math.tan(math.radians(lat))) / math.pi) / 2 * side)
    return min(column, side - 1), row


def contains(bounds, lon, lat):
    """Whether a point is in the area or on its edge."""
    if not bounds.south <= lat <= bounds.north:
        return False
    if bounds.west > bounds.east:
        return lon >= bounds.west or lon <= bounds.east
    return bounds.west <= lon <= bounds.east


def tiles_covering(bounds, zoom):
    """Return the set of tiles that the area touches."""
    if bounds.south > bounds.north:
        raise ValueError("the south edge is above the north edge")
    if bounds.west > bounds.east:
        near = tiles_covering(Bounds(bounds.west, bounds.south, 180, bounds.north), zoom)
        far = tiles_covering(Bounds(-180, bounds.south, bounds.west, bounds.north), zoom)
        return near | far
    left, top = tile_at(bounds.west, bounds.north, zoom)
    right, bottom = tile_at(bounds.east, bounds.south, zoom)
    return {(x, y) for x in range(left, right + 1) for y in range(top, bottom + 1)}


def download_bytes(bounds, max_zoom, tile_bytes=20_000):
    """Estimate the size of every zoom level up to and including `max_zoom`."""
    levels = range(max_zoom + 1)
    return tile_bytes * sum(len(tiles_covering(bounds, z)) for z in levels)
