import pytest
from hypothesis import given
from hypothesis import strategies as st

from pytest_agentbench.kinds.retention.comments import without_comments


@pytest.mark.parametrize(
    ("path", "source"),
    [
        ("a.ts", "/** gone */ const a = 'http://kept', b = /\\/*kept/; // gone\n`/* ${kept} */`"),
        ("a.mts", "kept /* gone\ngone */"),
        ("a.cjs", "kept // gone"),
        ("a.tsx", "const a = <p>{/* gone */}kept</p>; // gone"),
        ("a.py", '"""gone é"""\ndef kept():\n    "gone"; return "# kept"  # gone\n'),
        ("a.py", 'query = (\n    """kept"""\n)\n'),
        ("a.py", "def kept(:  # gone"),
        ("a.go", 'var kept = "//kept" // gone'),
        ("a.rs", "/// gone\n#[kept]\nfn kept() {} /* gone */"),
        ("a.c", "#include <kept.h>\n#define kept 1 // gone\n"),
        ("a.yaml", "kept: 'a # kept' # gone"),
        ("a.sql", "SELECT kept -- gone"),
        ("DECISIONS.md", "# kept\n\n- kept // kept"),
        ("a.unknown", "# kept"),
    ],
)
def test_comments_go_and_all_else_stays_on_its_line(path, source):
    text = without_comments(path, source)
    assert "gone" not in text
    assert [line.count("kept") for line in text.split("\n")] == [
        line.count("kept") for line in source.split("\n")
    ]


@given(st.sampled_from(["a.py", "a.ts", "a.go"]), st.text("ab é=(){}.,\n\t"))
def test_text_with_no_comment_is_unchanged(path, source):
    assert without_comments(path, source) == source
