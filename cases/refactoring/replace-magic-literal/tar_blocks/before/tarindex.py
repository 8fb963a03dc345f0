"""Listing a tar archive, and predicting the size of one, without unpacking anything."""

from typing import NamedTuple


class Member(NamedTuple):
    name: str
    size: int
    offset: int


def padded(size):
    """Return the room that a file's content takes in the archive."""
    return (size + 511) // 512 * 512


def members(data):
    """Yield each member, with the offset at which its content starts."""
    position = 0
    while True:
        header = data[position : position + 512]
        if len(header) < 512:
            raise ValueError(f"the archive is cut short at byte {position}")
        if not any(header):
            return
        name = header[:100].rstrip(b"\0").decode()
        size = int(header[124:136].rstrip(b"\0 "), 8)
        yield Member(name, size, position + 512)
        position += 512 + padded(size)


def archive_size(sizes):
    """Return the bytes needed for files of these sizes, with the two empty blocks at the end."""
    return sum(512 + padded(size) for size in sizes) + 1024


def listing(data):
    """Return a line for each member, for people."""
    lines = []
    for member in members(data):
        size = f"{member.size} B" if member.size < 1024 else f"{member.size / 1024:.1f} KiB"
        lines.append(f"{size:>10}  {member.name}")
    return lines
