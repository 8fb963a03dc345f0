import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pytest_agentbench.importers.commits.assertions.changes import assertions
from pytest_agentbench.importers.commits.source import source_of


def read(path, text):
    return assertions(source_of(path, textwrap.dedent(text)))


@pytest.mark.parametrize(
    ("path", "code", "text", "masked"),
    [
        (
            "t.py",
            "assert f('é') == {\n  'a': 1,\n}",
            "assert f('é') == {'a': 1}",
            "observe(f('é'))",
        ),
        ("t.py", "assert a.b == 2, 'ceil is not called'", "assert a.b == 2", "observe(a.b)"),
        ("t.py", "assert a == 'x' \\\n  'y'", "assert a == 'x' 'y'", "observe(a)"),
        ("t.py", "self.assertEqual(f(1), 'a b')", "self.assertEqual(f(1), 'a b')", "observe(f(1))"),
        ("t.py", "with raises(KeyError):\n  f()", "with raises(KeyError):", "with observe():"),
        ("t.py", "expected = g(3)", "expected = g(3)", "observe()"),
        (
            "t.js",
            "expect(\n  f(1),\n)\n  .toBe(null);",
            "expect(f(1)).toBe(null);",
            "observe(f(1))",
        ),
        ("t.js", "r.logs.should.include('a)')", "r.logs.should.include('a)')", "observe(r.logs)"),
        ("t.js", "get('/')\n.expect(404)", ".expect(404)", "observe()"),
        (
            "t.js",
            "assert.throws(() => f(1), E)",
            "assert.throws(() => f(1), E)",
            "observe(() => f(1))",
        ),
        ("t.go", 'assert.True(t, f(1), "it is so")', "assert.True(t, f(1))", "observe(f(1))"),
        ("t.go", 'if f(1) != "a" {\n\tt.Error("no")\n}', 'if f(1) != "a" {', "observe(f(1))"),
        ("t.go", "assert.Equal(t, `a\n  b`, c)", "assert.Equal(t, `a\\n  b`, c)", "observe(c)"),
        ("t.rs", "assert_eq!(f(1), 2);", "assert_eq!(f(1), 2);", "observe(f(1))"),
    ],
)
def test_an_assertion_is_read_whole_and_its_answer_can_be_hidden(path, code, text, masked):
    assert [(each.text, each.masked) for each in read(path, code)] == [(text, masked)]


@pytest.mark.parametrize(
    ("path", "code", "rows"),
    [
        (
            "t.py",
            """
            def test_other(): ...
            @mark.parametrize(("x", "y"), [(1, "a"), pytest.param(2, "b", id="two")], ids=[7])
            def test_it(x, y): ...
            """,
            [("test_it", "1, …", '"a"', ""), ("test_it", "2, …", '"b"', "two")],
        ),
        (
            "t.js",
            """
            describe('it', () => {
              const cases = [{ input: 'a', out: 'A' }]
              for (const each of cases) {}
              ;['', ' '].forEach(f)
            })
            """,
            [("it", "input: 'a'", "out: 'A'", ""), ("it", "''", "", ""), ("it", "' '", "", "")],
        ),
        (
            "t.go",
            """
            func TestIt(t *testing.T) {
                cases := []struct{ name, in, want string }{
                    {name: "empty", in: "", want: "none"},
                }
                for _, each := range cases {}
            }
            """,
            [("TestIt", 'in: ""', 'want: "none"', "empty")],
        ),
        (
            "t.js",
            "run(f, [\n  [1, 2],\n  [3, 4],\n])",
            [("", "1, …", "2", ""), ("", "3, …", "4", "")],
        ),
        ("t.py", "args = ['-a', '-b']\nrun(args)\nfor x in [y for y in z]: ...", []),
    ],
    ids=["pytest", "javascript", "go", "helper", "no-table"],
)
def test_a_row_is_parted_into_what_goes_in_and_what_comes_out(path, code, rows):
    assert [(e.test, e.inputs, e.expected, e.label) for e in read(path, code)] == rows


PIECES = ["assert ", "expect(", "if a", "t.Error", "for x of ", "def test_a(", "it('a', ", "\\"]


@given(
    st.sampled_from(["t.py", "t.js", "t.go", "t.rs"]),
    st.lists(st.sampled_from([*PIECES, *"()[]{},.:='\"`\n é"]), max_size=40).map("".join),
)
def test_a_broken_file_gives_only_assertions_that_lie_within_it(path, code):
    for each in assertions(source_of(path, code)):
        assert 0 <= each.lines.start < each.lines.stop <= code.count("\n") + 1
        assert "\n" not in each.text + each.masked
