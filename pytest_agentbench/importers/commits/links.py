"""Taking out of an author's text what no agent can follow: links to issues, trailers, thanks."""

import re

_ISSUE = r"(?:(?:[\w.-]+/[\w.-]+)?[#!]\d+\b|(?i:gh)-\d+\b|<?https?://\S+/(?:issues|pull|discussions)/\d+\S*)"
_ROLE = r"[:{](?:issue|pr|pull|gh|ghsa|user)[:}]`[^`]*`"
_LINKS = rf"(?:{_ISSUE}|{_ROLE})(?:(?:,| and|, and)?\s+(?:{_ISSUE}|{_ROLE}))*"
_VERB = (
    r"(?i:(?:this )?(?:fix(?:e[sd]|ing)?|clos(?:e[sd]?|ing)|resolve[sd]?|refs?|references?"
    r"|relate[sd](?: to)?|follow[- ]?up(?: to| of| on)?|address(?:es)?|part of|see(?: also)?)"
    r"(?: issue| PR)?:?)"
)
_NOISE = re.compile(
    r"(?i)([\w-]+-(by|to|on|id|session)|cc|co-authors?|pr-url|git-svn-id):.*|see merge request .*"
    r"|\(cherry picked from .*"
    r"|merge commit from fork|-{3,}|\W*generated with .*|(# )?conflicts:|#\t.*"
    rf"|[-* ]*({_VERB}\s*)?{_LINKS}([,. ]+({_VERB}\s*)?{_LINKS})*\.?"
)
_THANKS = re.compile(r"(?m)(^|(?<=\.)\s+)Thanks?( you)?( to)? (@|:user:|\[@)(.|\n(?=[ \t]+\S))*")


def without_links(text: str) -> str:
    """Return text without the references to issues that stand alone, which no agent can follow."""
    text = re.sub(rf"\[({_ISSUE})\]\(\S+?\)", r"\1", text)
    text = re.sub(rf"[ \t]*\(({_VERB}\s*)?{_LINKS}\)", "", text)
    text = re.sub(rf"(?m)(?<=\.)\s+({_VERB}\s+)?{_LINKS}\.?(?=[ \t]*$)", "", text)
    text = re.sub(rf"(?m)[,;] {_VERB} {_LINKS}(?=\.?$)", "", text)
    text = re.sub(rf"\s+(?:{_ROLE}[\s,]*)+\Z", "", text)
    lines = (line.rstrip() for line in text.split("\n") if not _NOISE.fullmatch(line.strip()))
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip()


def plain(text: str) -> str:
    """Return text without such references, and without thanks."""
    return without_links(_THANKS.sub("", text))


def gist(text: str) -> str:
    """Return the words of a text, by which it is known again after its links or layout change."""
    return " ".join(re.findall(r"\w+", re.sub(_LINKS, "", text).lower()))
