import ast
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pytest_agentbench.agents.anthropic_api.spelling import decoded, encoded

LATIN = b"# coding: latin-1\ns = '\xe9'\n"
FILES = [
    ("a.py", b"s = 1\r\nt = 1\r\n", "s = 1\nt = 1\n"),
    ("a.py", b"\xef\xbb\xbfs = 1\r\n", "s = 1\n"),
    ("a.py", LATIN + b"t = 1\n", "# coding: latin-1\ns = 'é'\nt = 1\n"),
    ("a.py", b"#!/bin/python\n# coding=koi8-r\n\xc4 = 1", "#!/bin/python\n# coding=koi8-r\nд = 1"),
    ("a.txt", b"caf\xe9 1\r\n", "café 1\n"),
    ("a.txt", b"\x80 1\n", "€ 1\n"),
    ("a.txt", b"\xff\xfe\xe9\x001", None),
    ("a.txt", b"\xfe\xff\x00\xe9\x001", "é1"),
    ("a.txt", b"1\r\n2\n", "1\r\n2\n"),
    ("a.bin", b"\xff\x01\x02", None),
]
TEXTS = [each for each in FILES if each[2]]


@pytest.mark.parametrize(("path", "raw", "text"), FILES)
def test_the_model_reads_plain_text_or_nothing(path, raw, text):
    spelling = decoded(path, raw)
    assert (spelling and spelling.text) == text


@pytest.mark.parametrize(("path", "raw", "text"), TEXTS)
def test_a_file_that_comes_back_unchanged_keeps_its_bytes(path, raw, text):
    assert encoded(path, text, raw) == raw
    assert encoded(path, text.replace("\r\n", "\n"), raw) == raw


@pytest.mark.parametrize(("path", "raw", "text"), TEXTS)
def test_an_edit_changes_only_the_bytes_that_were_edited(path, raw, text):
    edited = "7".join(text.rsplit("1", 1))
    assert encoded(path, edited, raw) == b"7".join(raw.rsplit(b"1", 1))


@pytest.mark.parametrize("before", [None, b"s = 1\n", b"\xef\xbb\xbfs = 1\r\n", LATIN, b"'\xe9'"])
@pytest.mark.parametrize("coding", ["", "latin-1", "utf-8", "ascii", "latin-1-unix"])
def test_python_reads_what_the_model_wrote_whatever_it_declares(before, coding):
    for value in ("é", "Ã©", "é€😀\nx"):
        text = (f"# -*- coding: {coding} -*-\n" if coding else "") + f"s = '''{value}'''\n"
        assert ast.parse(encoded("a.py", text, before)).body[0].value.value == value


@pytest.mark.parametrize("value", ["à", "€"])
def test_xml_reads_what_the_model_wrote(value):
    text = '<?xml version="1.0" encoding="ISO-8859-1"?><a>{}</a>'
    raw = encoded("a.xml", text.format(value), text.format("é").encode("latin-1"))
    assert ElementTree.fromstring(raw).text == value


def test_text_that_its_old_encoding_cannot_hold_becomes_utf_8():
    assert encoded("a.txt", "café 😀", b"caf\xe9") == "café 😀".encode()


@pytest.mark.parametrize("coding", ["nonsense", "rot13", "hex", "utf-16", "idna", "undefined"])
def test_a_declaration_that_cannot_be_used_is_written_as_it_is(coding):
    text = f"# coding: {coding}\ns = 'é'\n"
    assert encoded("a.py", text, None).decode().endswith("s = 'é'\n")


PIECES = [b"\r", b"\n", b"a", b"\xe9", b"\xc3\xa9", b"\xef\xbb\xbf", b"\xff\xfe", b"\x81", LATIN]


@given(st.sampled_from(["a.py", "a.txt"]), st.lists(st.sampled_from(PIECES)).map(b"".join))
def test_whatever_is_shown_comes_back_as_the_same_bytes(path, raw):
    spelling = decoded(path, raw)
    assert spelling is None or encoded(path, spelling.text, raw) == raw
