"""Taking from a commit message what is wrong and what is wanted, and not how it was done."""

import re

from pytest_agentbench.importers.commits.fix import Fix
from pytest_agentbench.importers.commits.history import Change, is_merge_notice
from pytest_agentbench.importers.commits.links import gist, plain
from pytest_agentbench.importers.commits.notes import MAX_PART

_CHORE = re.compile(
    r"(?i)(fixup!|squash!|wip$|\[pre-commit|apply suggestion|address(ed)? (review|comments)"
    r"|(update|add|fix)\w* (an? |the )?(change(s|log)|typo\w*|lint\w*|formatting)\b"
    r"|(chore|style|tests?|ci|docs|refactor)(\(.*\))?:|update \S+\.\w+$|(refactor|clean ?up)\b"
    r"|(add|update|fix|improve|more|extra)\w* (\S+ ){0,2}(tests?|docs?|docstrings?|documentation"
    r"|comments?|readme)\b)"
)
_PATCH = re.compile(r"(?ms)^```(diff|patch)\n.*?^```|^diff --git .*?(?=^[^-+@ \nid]|\Z)")
_FORM = re.compile(r"(?m)^\s*[-*] \[[ xX]\].*(\n[ \t]*\w.*)*|<!--(?s:.*?)-->")
_HEADING = re.compile(r"#+ .*")


def message_for(change: Change, fix: Fix) -> str:
    """Return the subject, and the body unless any of it is about the inside of the code."""
    subject, *body = _paragraphs(change) or [""]
    is_safe = not fix.is_hinted_by("\n\n".join(body))
    while body and _HEADING.fullmatch(body[-1]):
        body.pop()
    return "\n\n".join([subject, *body]) if is_safe else subject


def _paragraphs(change: Change) -> list[str]:
    subject, _, body = change.commit.message.partition("\n")
    whole = body.strip() if change.merged and is_merge_notice(subject) else change.commit.message
    # A forge lists the commits that it squashes, each after a star.
    is_squashed = re.search(r"\(#\d+\)$|^\* ", subject)
    opening, *steps = re.split(r"(?:\n\n|^)\* ", whole) if is_squashed else [whole]
    steps += [each.message for each in change.own]
    # The first commit of a pull request says what it is for, and the others how it got there.
    first = [each for each in steps if not _CHORE.match(each)][:1]
    if opening and first:
        first = [first[0].partition("\n\n")[2]]
    paragraphs: dict[str, str] = {}
    for message in (opening, *first):
        # Bounded, since the patterns are not linear on every text.
        text = plain(_FORM.sub("", _PATCH.sub("", message[: 4 * MAX_PART])))
        for paragraph in text.split("\n\n"):
            # A pull request's title is often its only commit's subject.
            paragraphs.setdefault(gist(paragraph), paragraph.strip("\n"))
    return [text for words, text in paragraphs.items() if words]
