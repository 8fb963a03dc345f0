import tempfile
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_agentbench.importers.commits.frame import STEPS
from pytest_agentbench.importers.commits.steps import new_steps
from tests.importers.commits.repositories import Repository

TEST = "tests/test_cart.py"


def steps(repo, path, text):
    repo.commit("Round", {"cart.py": f"x = {len(text)}", TEST: "x", path: text})
    return dict(new_steps(repo.draft().edits))


def test_an_instruction_says_what_a_test_does_and_not_what_it_expects(repo):
    test = '''
        def test_debt(
            cart,
        ):
            """Short."""
            cart.add(-7.5)  # SECRET
            assert cart.total() == -8
            assert cart.lines == [
                -8,
            ]
            with pytest.raises(KeyError):
                cart.pay()
    '''
    repo.commit("Round", {"cart.py": "x = 1", TEST: test})
    assert repo.draft().instruction == (
        f"Round\n\n{STEPS}\n\n- test_debt:\n\n"
        "      cart.add(-7.5)\n"
        "      observe(cart.total())\n"
        "      observe(cart.lines)\n"
        "      with observe():\n"
        "          cart.pay()\n"
    )


def test_a_group_gives_its_tests_one_by_one(repo):
    test = """
        describe('cart', () => {
          it('is not found', () => {
            return request(app)
              .get('/cart')
              .expect(404)
              .expect('Age', '17')
          })
        })
    """
    assert steps(repo, "a.test.js", test) == {
        "is not found": "return request(app)\n  .get('/cart')\n  observe()"
    }


def test_rows_are_masked_where_they_stand_and_no_form_of_answer_is_left(repo):
    test = """
        it('adds', () => {
          const answer = 71
          const rows = [[1, 72], [2, 73]]
          for (const o of [null, {}]) {
            const got = f(o)
            assert.equal(got, answer)
          }
          for (const [a, b] of rows) assert.equal(g(a), b, 74)
          if (f(6) !== 75) throw new Error('bad')
        })
    """
    assert steps(repo, "a.test.js", test)["adds"].split("\n") == [
        "const rows = [[1, …], [2, …]]",
        "for (const o of [null, {}]) {",
        "  const got = f(o)",
        "  observe(got)",
        "}",
        "for (const [a, b] of rows) observe(g(a))",
        "observe(f(6))",
    ]


def test_a_go_test_loses_its_answers_and_its_complaints(repo):
    test = """
        func TestTotal(t *testing.T) {
            for _, c := range []row{
                {in: 1.5, want: 77},
            } {
                if got := Total(c.in); got != c.want {
                    t.Errorf("ceil was not called")
                }
                Clear()
            }
        }
    """
    assert steps(repo, "a_test.go", test) == {
        "TestTotal": "for _, c := range []row{\n    {in: 1.5},\n} {\n"
        "    observe(Total(c.in))\n    Clear()\n}"
    }


def test_only_whole_tests_whose_steps_are_new_are_given_the_new_ones_first(repo):
    def test(name, lines, answer=1):
        body = "".join(f"    {name}({n})\n" for n in range(lines))
        return f"def test_{name}():\n{body}    assert a.b == {answer}\n"

    steps(repo, TEST, test("same", 1) + test("grown", 1) + test("answer", 1))
    text = test("same", 1) + test("grown", 9) + test("answer", 1, 2) + test("long", 40)
    assert list(steps(repo, TEST, text + test("new", 29))) == ["test_new", "test_grown"]
    assert list(steps(repo, TEST, test("grown", 10) + test("other", 29))) == ["test_other"]


@settings(max_examples=8, deadline=None)
@given(
    st.sampled_from(
        [
            (TEST, "def test_a():\n    x = f(1)\n    assert x.y == {}\n"),
            (TEST, "def test_a():\n    expected = {}\n    assert f(1) == expected\n"),
            ("a.test.js", "it('a', () => {{\n  expect(f(1)).toEqual(\n    {},\n  )\n}})\n"),
            ("a_test.go", "func TestA(t *T) {{\n\tassert.Equal(t, {}, f(1))\n}}\n"),
        ]
    ),
    st.sampled_from(["4711", '"4711"', "[4711]", '"a, 4711)"']),
)
def test_no_literal_answer_is_among_the_steps(test, answer):
    with tempfile.TemporaryDirectory() as folder:
        repo = Repository(Path(folder))
        repo.commit("Begin", {"cart.py": ""})
        (shown,) = steps(repo, test[0], test[1].format(answer)).values()
    assert "f(1)" in shown and "4711" not in shown
