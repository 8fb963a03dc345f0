"""What a reference does inside the code, and whether a text tells of it."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache

from pytest_agentbench.importers.commits.declarations import Declaration, declarations
from pytest_agentbench.importers.commits.edits import Edits, names_in
from pytest_agentbench.importers.commits.interface import changed_docs, interface_of
from pytest_agentbench.importers.commits.wording import repeated_texts

RUN = 5
"""So many tokens in a row, with two names among them, are code and no coincidence."""
_TOKEN = re.compile(r"[\w$]+|[^\w\s`]")
_AS_CODE = re.compile(
    r"`[^`\n]+`|[\w$]+(?:\.[A-Za-z_$][\w$]+)+|[\w$]+(?=\()|\b\w+_\w+|\b[a-z]+[A-Z]\w*"
    r"|\b[A-Z]\w*[a-z][A-Z]\w*|\b[A-Z]{2,}[a-z]{2}\w*"
)
_OPERATOR = re.compile(r"[<>]=?|[=!]==?|&&|\|\||\?\?|//|[+-] ?1\b")
_PRESCRIBES = re.compile(
    r"(?i)\binstead of\b|\brather than\b|\bin place of\b|\b(by|through) \w+ing\b"
    r"|(^|: |\b(now|to|we|just|simply|so|and|should|must) )(use|call|switch|swap|wrap|cast|copy"
    r"|clone|move|replace|change|reset|compare|guard|check|initiali[sz]e)[sd]?\b"
)
_MEANS = re.compile(
    r"(?i)(\S+: |[-*] )?(?!(add|allow|support|fix|raise|throw)\w* )\w+ .*"
    r"\b(to|so as to) (avoid|prevent|fix|ensure|make sure|work around)\b"
    r"|(\S+: |[-*] )?(thread|pass|store|cache|bind|hoist|defer|cop(y|ies))\w* "
    r".*\b(through|in|on|to)\b"
)
"""A means with its end, or plumbing. It counts only where it names something in the fix."""
_EDITS_CODE = re.compile(
    r"(?i)\b(add|insert)\w* (an? |the )?(missing )?(\S+ ){0,2}(check|guard|lock|mutex|cast)\b"
    r"(?! (method|function|option|command))|\b(early|missing) (return|break|await|continue)\b"
    r"|\b(swap|reverse|invert|flip|negate)\w* the (\S+ )?(condition|comparison|operands|arguments)"
    r"|^(\S+: )?(cast|wrap|use|switch to)\b|\b(defensive|in-place|optional chaining)\b"
    r"|\b(call|invoke|use)\w* \S+ directly\b"
    r"|\b(cop(y|ies)|clone|regex\w*|loop|variable)\b.*\b(instead of|rather than)\b"
)
PLAIN_WORDS = (
    "a an and as at be by do else for from if in is it new no not of on or so the this to with "
    "False false nil None null return self True true undefined"
)
EXPLAINS = re.compile(
    r"(?i)\b(because|causing|the (fix|issue|problem|bug|cause|code|old)|root cause|by \w+ing"
    r"|(fixed|caused|solved|done|achieved) by|internal\w*|helper|refactor\w*|guard|branch|shortcut"
    r"|special.cas\w+|implementation|under the hood|fall\w* (back|through)|short.circuit\w*"
    r"|this (commit|change|pr|patch) (fix|modif|chang|use|mov|replac|switch)\w*)\b"
)
"""Words for why the code failed, or how it was changed."""
INSTRUCTS = re.compile(
    r"(?i)\W*(\S+: )?\W*(\d\. )?(adjust|always|cache|call|change|check|clear|convert|copy|count"
    r"|default|defer|delete|drop|emit|enable|escape|extract|get|give|implement|just|keep|move|only"
    r"|pass|read|register|remove|replace|resolve|reuse|route|set|simplify|store|switch|track|trim"
    r"|unpack|update|use|verify|wrap)(s|d|ed)?\b"
)
"""How a sentence opens that names an edit, and not its effect."""
_RECOUNTS = re.compile(r"(?i)\b(instead|rather than|previously|used to|we)\b|^\W*fix:")
_SENTENCE_END = re.compile(r"(?<=[.;!])(?<!e\.g\.)(?<!i\.e\.)\s+|\n\s*(?:\n|(?=[-*] |\d\. ))")


class Fix:
    """What a reference does inside the code, as against what its callers see."""

    def __init__(self, edits: Edits) -> None:
        interface = interface_of(edits)
        declared = [each for found in interface.public.values() for each in found]
        offered = (e for edit in edits.code for e in declarations(edit.path, edit.after).values())
        shown = [each.signature for each in (*declared, *filter(_is_callable, offered))]
        shown += (each.within for each in declared)
        texts = (f'"{each}"' for each in repeated_texts(edits))
        self._edits = edits
        # Whatever a caller writes or reads is the interface, however much of the fix it is.
        self._outward = [*shown, *texts, *(each.written for each in edits.tests)]
        self.docs = [*(each.doc for each in declared), *changed_docs(edits).values()]
        gained, lost = Counter[str](), Counter[str]()
        for edit in edits.code:
            new, old = (Counter(_tokens(each)) for each in (edit.new_code, edit.old_code))
            gained, lost = gained + (new - old), lost + (old - new)
        self._changed = {*gained, *lost}
        self._only_reorders = not self._changed and any(_tokens(e.new_code) for e in edits.code)
        self._public = names_in([*self._outward, *interface.public]) | set(PLAIN_WORDS.split())
        # A caller sees which error is raised.
        self._public |= {each for each in self._changed if re.search("(Error|Warning)$", each)}
        # A call may be within a string, where the code generates code.
        called = {name for each in edits.code for name in re.findall(r"(\w+)\(", each.written)}
        self._steps = {name.lower() for name in called & set(gained)}
        at_start = names_in(each.before for each in edits.code)
        tested = names_in(each.before for each in edits.tests) & at_start
        self._inner = {*gained, *(called - at_start)} - self._public - tested
        programs = (line for each in edits.code for line in each.old_source.bare)
        self._hidden = (names_in(programs) | self._changed) - self._public - tested

    def quoted_in(self, text: str) -> list[str]:
        """Return the added and removed lines of which a text has a good part."""
        return _quoted(text, self._edits, self._outward)

    def named_in(self, text: str) -> list[str]:
        """Return what a text names, of the things that the reference starts to use inside."""
        tests = " ".join(re.findall(r"\btest_\w+", text))
        in_tests = {each for each in self._inner if "_" in each.strip("_") and each in tests}
        return sorted(in_tests | (self._inner & names_in(_AS_CODE.findall(text))))

    def hidden_in(self, text: str) -> list[str]:
        """Return what a text names, of all that the changed files have and no caller sees."""
        return sorted(self._hidden & names_in(_AS_CODE.findall(text)))

    def is_told_by(self, sentence: str) -> bool:
        """Whether a sentence says how to change the code."""
        words = set(_tokens([sentence]))
        verb = re.match(r"(?:[-*] |\w+: )?(\w+) .*\b(before|after|first)\b", sentence)
        return bool(
            (verb and verb[1].lower() in self._steps)
            or (
                self._only_reorders
                and re.search(r"\b(before|after|first|earlier|later)\b", sentence)
            )
            or (_PRESCRIBES.search(sentence) and words & (self._changed - self._public))
            or (_MEANS.match(sentence) and words & self._changed)
            or _EDITS_CODE.search(sentence)
        )

    def is_hinted_by(self, text: str) -> bool:
        """Whether any sentence of a text may be about the inside of the code."""
        return any(
            EXPLAINS.search(sentence)
            or INSTRUCTS.match(sentence)
            or _RECOUNTS.search(sentence)
            or self.hidden_in(sentence)
            or self.named_in(sentence)
            or self.is_told_by(sentence)
            or self.quoted_in(sentence)
            for sentence in sentences(text)
        )


@lru_cache(maxsize=1)
def fix_of(edits: Edits) -> Fix:
    """Return the fix of a change, which its instruction and its flags all ask for."""
    return Fix(edits)


def sentences(text: str) -> list[str]:
    """Return each sentence or bullet on one line."""
    return [" ".join(each.split()) for each in _SENTENCE_END.split(text) if each.strip()]


def _is_callable(declared: Declaration) -> bool:
    return not declared.private and bool(re.search(r"\(|\b(class|type) ", declared.signature))


def _tokens(lines: list[str]) -> list[str]:
    text = "\n".join(lines)
    return [*re.findall(r"[A-Za-z_$][\w$]+", text), *_OPERATOR.findall(text)]


def _quoted(instruction: str, edits: Edits, outward: list[str]) -> list[str]:
    """Return the added and removed lines of which the instruction has a good part."""
    said = set(_runs(instruction))
    added = [
        line
        for each in edits.code
        for line, bare in zip(each.written.split("\n"), each.new_code, strict=False)
        if re.search(r"\w", bare)
    ]
    removed = [line for each in edits.code for line in each.old_code]

    def only_in(lines: list[str], other_side: list[str]) -> list[str]:
        if not (matching := [line for line in lines if said.intersection(_runs(line))]):
            return []
        fresh = said - {run for text in (*outward, *other_side) for run in _runs(text)}
        return [line.strip() for line in matching if fresh.intersection(_runs(line))]

    new = only_in(added, [each.before for each in edits.code])
    gone = only_in(removed, [each.after for each in edits.code])
    # A line that is shown whole is pointed at, even if the code has another like it.
    whole = {line.strip() for line in instruction.split("\n")} & {line.strip() for line in removed}
    whole -= {line.strip() for line in added}
    shown = [line for line in sorted(whole) if any(_runs(line)) and line not in "\n".join(outward)]
    return list(dict.fromkeys([*new, *gone, *shown]))


def _runs(text: str) -> Iterator[tuple[str, ...]]:
    tokens = _TOKEN.findall(text.replace("'", '"'))
    for run in zip(*(tokens[offset:] for offset in range(RUN)), strict=False):
        if 2 <= sum(token[0].isalnum() or token[0] in "_$" for token in run) < RUN:
            yield run
