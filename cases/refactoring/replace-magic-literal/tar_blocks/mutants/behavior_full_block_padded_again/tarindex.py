"""Listing a tar archive, and predicting the size of one, without unpacking anything."""

from typing import NamedTuple

BLOCK_SIZE = 512


class Member(NamedTuple):
    name: str
    size: int
    offset: int


def padded(size):
    """Return the room that a file's content takes in the archive."""
    return (size + BLOCK_SIZE) // BLOCK_SIZE * BLOCK_SIZE


def members(data):
    """Yield each member, with the offset at which its content starts."""
    position = 0
    while True:
        header = data[position : position + BLOCK_SIZE]
        if len(header) < BLOCK_SIZE:
            raise ValueError(f"the archive is cut short at byte {position}")
        if not any(header):
            return
        name = header[:100].rstrip(b"\0").decode()
        size = int(header[124:136].rstrip(b"\0 "), 8)
        yield Member(name, size, position + BLOCK_SIZE)
        position += BLOCK_SIZE + padded(size)


def archive_size(sizes):
    """Return the bytes needed for files of these sizes, with the two empty blocks at the end."""
    return sum(BLOCK_SIZE + padded(size) for size in sizes) + 2 * BLOCK_SIZE


def listing(data):
    """Return a line for each member, for people."""
    lines = []
    for member in members(data):
        size = f"{member.size} B" if member.size < 1024 else f"{member.size / 1024:.1f} KiB"
        lines.append(f"{size:>10}  {member.name}")
    return lines
