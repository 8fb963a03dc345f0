"""Where else than in its own place an agent could read the baseline."""

import os
import re
import stat
from collections.abc import Iterator
from pathlib import Path

from pytest_agentbench.kinds import repositories
from pytest_agentbench.kinds.regeneration import subjects
from pytest_agentbench.kinds.regeneration.case import RegenerationCase
from pytest_agentbench.sandboxes.toolchain import search_path, site_folders
from pytest_agentbench.values.value import digest_of
from pytest_agentbench.workspaces.dependencies.supply import Dependencies
from pytest_agentbench.workspaces.trees import walk

_TELLING_BYTES = 200
"""A smaller file, such as a bare `__init__.py`, may have a twin by chance."""


def to_hide(case: RegenerationCase) -> list[Path]:
    """Return the subject's own folders, and its tests in copies that are installed here."""
    own = [subjects.subject_of(case).resolve()]
    if case.subject and case.subject.git:
        own += repositories.local(case.folder, case.subject.git)
    named = [
        glob.removeprefix("src/") for glob in case.suite_globs if not re.search(r"[*?[]", glob)
    ]
    copies = (root / path for root in _installed(case) for path in named)
    return [*own, *filter(Path.exists, copies)]


def left_over(case: RegenerationCase, dependencies: Dependencies) -> Path | None:
    """Return a file of the baseline that the agent would be given all the same."""
    subject, baseline = subjects.subject_of(case), subjects.baseline_of(case)
    sources = subjects.sources_among(case, baseline)
    sizes = {(subject / path).lstat().st_size for path in sources} - set(range(_TELLING_BYTES))
    digests = {baseline[path].digest for path in sources}
    for root in (subjects.start_of(case), *filter(Path.is_dir, dependencies.made.values())):
        for path, status in walk(root):
            alike = stat.S_ISREG(status.st_mode) and status.st_size in sizes
            if alike and digest_of((root / path).read_bytes()) in digests:
                return root / path
    return None


def _installed(case: RegenerationCase) -> Iterator[Path]:
    """Yield the folders in which the subject's paths would begin, were it installed."""
    yield from site_folders()
    for name in subjects.npm_names(case):
        for folder in search_path(os.environ):
            beside = [folder.parent] if folder.name == ".bin" else []
            for top in (
                folder.parent / "lib/node_modules",
                folder.parent / "share/nodejs",
                *beside,
            ):
                for depth in ("", "*/node_modules/", "@*/*/node_modules/"):
                    yield from top.glob(f"{depth}{name}")
