import io
import tarfile

from tarindex import archive_size, listing, members


def archive(**files):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w", format=tarfile.USTAR_FORMAT) as tar:
        for name, content in files.items():
            info = tarfile.TarInfo(name)
            info.size = len(content)
            tar.addfile(info, io.BytesIO(content))
    return buffer.getvalue()


def test_members_are_found_with_their_offsets():
    found = members(archive(a=b"hello", b=b"x" * 600))
    assert list(found) == [("a", 5, 512), ("b", 600, 1536)]


def test_sizes_are_listed_for_people():
    assert listing(archive(notes=b"x" * 1500)) == ["   1.5 KiB  notes"]


def test_the_size_of_an_archive_is_predicted():
    assert archive_size([5, 600]) == 3584
