from hypothesis import given
from hypothesis import strategies as st

from pytest_agentbench.kinds.drift.index import CHUNK_CHARACTERS, OUTLINE_LINES, Index, chunks_of

README = """\
# Client

It sends requests.

## Options

### prefixUrl

Put before each path.
Use **one** slash.

### timeout

```sh
# not a heading

client --timeout 5
```

Use one slash.
"""
TYPES = """\
export class Client {
  /**
   * Stops the request
   * at once.
   */
  cancel(): void;
}
"""
INDEX = Index({"readme.md": README, "index.d.ts": TYPES})
LINES = ["# a\n", "### b\n", "\n", "```\n", "~~~js\n", "/** c */\n", "word " * 200, "x" * 7000]


def test_chunks_follow_headings_but_not_those_in_examples():
    assert [chunk.title for chunk in INDEX.chunks] == [
        "readme.md > Client",
        "readme.md > Client > Options",
        "readme.md > Client > Options > prefixUrl",
        "readme.md > Client > Options > timeout",
        "index.d.ts",
    ]


@given(st.lists(st.sampled_from(LINES)).map("".join), st.sampled_from(["a.md", "a.d.ts"]))
def test_chunks_are_bounded_and_lose_no_text(text, name):
    chunks = list(chunks_of(name, text))
    assert "".join(chunk.text for chunk in chunks) == text
    for chunk in chunks:
        assert text.startswith(chunk.text, chunk.start)
        assert 0 < len(chunk.text) <= 2 * CHUNK_CHARACTERS


def test_search_ranks_by_words_and_their_parts_and_gives_nothing_unrelated():
    assert [c.headings[-1] for c in INDEX.search("a URL prefix for paths", 1)] == ["prefixUrl"]
    assert [c.document for c in INDEX.search("cancel", 5)] == ["index.d.ts"]
    assert INDEX.search("zebra", 5) == INDEX.search("?!", 5) == Index({}).search("cancel", 5) == []


def test_a_quotation_is_found_though_rewrapped_and_comes_back_in_the_docs_own_words():
    passage = INDEX.locate("Stops the request at once.", "")
    assert (passage.place, passage.text) == ("index.d.ts:3", TYPES.strip())
    near_prefix = INDEX.locate("Use one slash.", "prefixUrl")
    assert near_prefix.text == "Put before each path.\nUse **one** slash."
    assert INDEX.locate("Use one slash.", "timeout").place == "readme.md:20"


def test_a_quotation_that_is_made_up_or_empty_is_not_found():
    for quotation in ("Use two slashes.", "Put .* path", "", " ** "):
        assert INDEX.locate(quotation, "prefixUrl") is None


def test_a_long_outline_gives_up_depth_before_breadth():
    parts = "".join(f"## part {n}\n" for n in range(OUTLINE_LINES))
    outline = Index({"a.md": f"# First\n{parts}# Last\n"}).outline()
    assert outline == "- a.md\n  - First\n  - Last\n"
