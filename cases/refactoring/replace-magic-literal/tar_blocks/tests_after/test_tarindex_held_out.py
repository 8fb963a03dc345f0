import pytest
import tarindex


@pytest.fixture(params=[512, 300, 2048])
def block(request, monkeypatch):
    if request.param != 512:
        monkeypatch.setattr(tarindex, "BLOCK_SIZE", request.param)
    return request.param


def entry(name, size, block):
    header = name.encode().ljust(124, b"\0") + b"%011o\0" % size
    return header.ljust(block, b"\0") + b"x" * size + bytes(-size % block)


def test_content_is_padded_to_whole_blocks_and_no_further(block):
    sizes = [0, 1, block - 1, block, block + 1]
    assert [tarindex.padded(size) for size in sizes] == [0, block, block, block, 2 * block]


def test_empty_files_and_full_blocks_do_not_hide_the_next_member(block):
    data = entry("empty", 0, block) + entry("full", block, block) + entry("last", 1, block)
    assert list(tarindex.members(data + bytes(block))) == [
        ("empty", 0, block),
        ("full", block, 2 * block),
        ("last", 1, 4 * block),
    ]


def test_a_header_that_lacks_one_byte_is_cut_short(block):
    with pytest.raises(ValueError, match=f"cut short at byte {2 * block}$"):
        list(tarindex.members(entry("a", 1, block) + bytes(block - 1)))


def test_an_archive_ends_with_two_empty_blocks(block):
    assert tarindex.archive_size([]) == 2 * block
    assert tarindex.archive_size([0, block, block + 1]) == 8 * block


def test_a_kibibyte_does_not_depend_on_the_block_size(block):
    data = entry("a", 1023, block) + entry("b", 1024, block) + bytes(2 * block)
    assert tarindex.listing(data) == ["    1023 B  a", "   1.0 KiB  b"]
