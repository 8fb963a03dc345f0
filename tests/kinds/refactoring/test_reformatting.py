"""Layout never decides a verdict."""

import ast
import io
import tokenize

from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_agentbench.kinds.refactoring.checks import compiles_check, shape_check
from pytest_agentbench.kinds.refactoring.sources import Sources
from tests.kinds.refactoring.sample import (
    AFTER,
    FIELDS,
    candidate,
    collateral,
    grade,
    make_case,
)

START = AFTER[: AFTER.index("def postage")]
FUNCTION = """\
def postage(grams):
    "Price a parcel."
    if grams <= 0:
        return INVALID
    if str(grams) == "free":
        return -5
    elif grams > 9000:
        return 999
    return steps(grams) * RATE
"""
SHAPE = FIELDS["shape"] + [
    {"in_file": "post.py", "inside": "postage", **assertion}
    for assertion in (
        {"kind": "uses_name", "name": "INVALID"},
        {"kind": "no_literal", "value": 5},
        {"kind": "has_literal", "value": -5},
        {"kind": "has_literal", "value": "free"},
        {"kind": "max_statements", "n": 7},
        {"kind": "no_call", "callee": "ceil"},
        {"kind": "name_absent", "name": "math"},
    )
]
COMMENTS = st.sampled_from(["", "  # math.ceil(5)", " # else: if é", "\n", "\n# elif"])


@st.composite
def layouts(draw):
    """Draw the function with other spaces, comments, parentheses, quotes, breaks and indents."""
    source = ast.unparse(ast.parse(FUNCTION)) + "\n" if draw(st.booleans()) else FUNCTION
    unit = draw(st.sampled_from([" ", "  ", "        ", "\t"]))
    lines, words, depth = [], [], 0
    for token in tokenize.generate_tokens(io.StringIO(source).readline):
        depth += (token.type == tokenize.INDENT) - (token.type == tokenize.DEDENT)
        text = token.string
        if token.type == tokenize.NEWLINE:
            gap = draw(st.sampled_from([" ", "   ", " \\\n"]))
            lines.append(unit * depth + gap.join(words) + draw(COMMENTS))
            words = []
        elif text.strip():
            if token.type == tokenize.STRING:
                quote = draw(st.sampled_from(["'", '"', '"""']))
                text = draw(st.sampled_from(["", "u", "r"])) + quote + text.strip("'\"") + quote
            is_value = token.type in (tokenize.NUMBER, tokenize.STRING)
            if is_value or (depth and text in ("grams", "steps", "INVALID")):
                text = draw(st.sampled_from(["{}", "({})", "(  # why\n{}\n)"])).format(text)
            words.append(text)
    return (START + "\n".join(lines) + "\n").replace("\n", draw(st.sampled_from(["\n", "\r\n"])))


def test_reformatting_a_correct_function_never_changes_its_verdict(tmp_path):
    case = make_case(tmp_path, shape=SHAPE)

    @given(layouts())
    def by_the_checks_that_read_source(source):
        sources = Sources(candidate(case, source), Sources(case.folder / "before"))
        checks = [compiles_check(sources), shape_check(case, sources)]
        assert [check.detail for check in checks if not check.passed] == []
        assert not collateral(case, source)

    @settings(max_examples=3)
    @given(layouts())
    def by_the_whole_grader(source):
        assert grade(case, source).passed

    by_the_checks_that_read_source()
    by_the_whole_grader()
