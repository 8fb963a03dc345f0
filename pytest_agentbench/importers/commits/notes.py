"""What a change adds to the changelog and the documentation, which are written for users."""

import re
from collections.abc import Iterator

from pytest_agentbench.importers.commits.edits import Edit, Edits
from pytest_agentbench.importers.commits.links import gist, plain, without_links

MAX_PART = 6000
MAX_ENTRIES = 8
_BULLET = re.compile(r"\s{0,3}[-*+]\s+")
_PAGE = re.compile(r"(?i)(^docs?/.*|(^|/)readme)\.(md|rst)$")
_HEADING = re.compile(r"#+ .*|.*\n[-=~^*]{3,}")
_NAVIGATION = re.compile(r"(\s*[-*] \[[^\n]*\]\(#\S*\))+")


def changelog_entries(edits: Edits) -> list[str]:
    """Return the new entries of the changelog, each as a bullet on one line."""
    old = {gist(entry) for edit in edits.changelogs for _, entry in _entries(edit.before)}
    new = [entry for edit in edits.changelogs for entry in _touched(edit)]
    entries = [plain(entry[:MAX_PART]) for entry in new if gist(entry) not in old]
    # So many are a release's notes, or a reformatting: they are about other work.
    if len(entries) > MAX_ENTRIES:
        return []
    return [f"- {' '.join(entry.split())}" for entry in dict.fromkeys(entries) if entry]


def manual_paragraphs(edits: Edits) -> str:
    """Return the new paragraphs of the project's documentation, unless they are a rewrite."""
    pages = [each for each in edits.others if _PAGE.search(each.path)]
    paragraphs = []
    for page in pages[:MAX_ENTRIES]:
        old, first, heading = " ".join(page.before.split()), 0, list[str]()
        for paragraph in _paragraphs(page.after):
            lines = paragraph.split("\n")
            new = [line for at, line in enumerate(lines, first) if at in page.new_lines]
            first += len(lines) + 1
            # Of a list or a table, the old rows are about other things.
            is_list = (
                "```" not in paragraph
                and sum(bool(re.match(r"\s*[-*+|]", line)) for line in lines) > 2
            )
            text = "\n".join(new if is_list else lines).strip("\n")
            if _HEADING.fullmatch(paragraph.strip()):
                heading = [paragraph.strip()]
            elif new and " ".join(text.split()) not in old and not _NAVIGATION.fullmatch(text):
                # The heading may be all that names what the paragraph is about.
                paragraphs += [*heading, text]
                heading = []
    manual = without_links("\n\n".join(dict.fromkeys(paragraphs))[: 2 * MAX_PART])
    return manual if len(manual) <= MAX_PART and len(manual.split()) > 2 else ""


def _paragraphs(page: str) -> Iterator[str]:
    """Split a page at its empty lines, but for those in a fenced block of code."""
    held = []
    for part in page.split("\n\n"):
        held.append(part)
        if sum(each.count("```") for each in held) % 2 == 0:
            yield "\n\n".join(held)
            held = []


def _touched(edit: Edit) -> Iterator[str]:
    return (entry for lines, entry in _entries(edit.after) if edit.new_lines.intersection(lines))


def _entries(text: str) -> Iterator[tuple[range, str]]:
    """Yield each bullet or paragraph with the indexes of its lines, but no heading."""
    lines = text.split("\n")
    starts, depth = [], None
    for index, line in enumerate(lines):
        indent, is_bullet = len(line) - len(line.lstrip()), _BULLET.match(line)
        opens = line[:1].strip() and (index == 0 or not lines[index - 1].strip())
        # A bullet that is deeper than the one before it is a part of that.
        if (is_bullet and (depth is None or indent < depth + 2)) or opens or line.startswith("#"):
            starts.append(index)
            depth = indent if is_bullet else None
    for first, end in zip(starts, [*starts[1:], len(lines)][: len(starts)], strict=True):
        entry = "\n".join(lines[first:end]).strip()
        is_heading = re.match(
            r"(?i)#|\.\. |---|\W*(unreleased|released)\b|.*\n[-=~^*+]{3,}$", entry
        )
        if not is_heading:
            bullet = _BULLET.match(entry)
            yield range(first, end), entry[bullet.end() if bullet else 0 :]
