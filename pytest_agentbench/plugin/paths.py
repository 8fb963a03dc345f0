"""What pytest is to collect, and keeping it from taking a case's files for the user's tests."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from types import ModuleType

import pytest

from pytest_agentbench.experiments.layout import DEFAULT_ROOT, ROOTS_SETTING, Layout


def layout_of(config: pytest.Config, given: Iterable[str]) -> Layout:
    """Return the project's layout, for path arguments as pytest takes them."""
    roots = [_normal(root) for root in config.getini(ROOTS_SETTING)]
    paths = [path_of(config, argument) for argument in given]
    return Layout(config.rootpath, roots or [config.rootpath / DEFAULT_ROOT], paths)


def path_of(config: pytest.Config, argument: str) -> Path:
    """Return the absolute path in a path argument or node id."""
    return _normal(config.invocation_params.dir / argument.partition("::")[0])


def guard_start_up(config: pytest.Config, *, only_ours: bool) -> None:
    """Choose the `conftest.py` files that pytest imports before it has read any option."""
    given = config.known_args_namespace
    layout = layout_of(config, given.file_or_dir)
    if only_ours and not given.file_or_dir:
        # A file as the anchor loads the project's own conftest.py, and not that of `tests/`.
        anchors = [*layout.roots, config.inipath, config.rootpath / "conftest.py"]
        given.file_or_dir = [str(path) for path in anchors if path and path.exists()]
    testpaths = [config.rootpath / path for path in config.getini("testpaths")]
    for anchor in (*layout.given, *layout.roots, *testpaths, config.invocation_params.dir):
        inner = anchor.glob("test*") if os.path.isdir(anchor) else ()  # noqa: PTH112
        for folder in (anchor, *anchor.parents, *inner):
            if os.path.exists(folder / "conftest.py") and layout.case_around(folder):  # noqa: PTH110
                disarm_conftest(config, folder)


def disarm_conftest(config: pytest.Config, folder: Path) -> None:
    """Register an empty module under the name of a folder's `conftest.py`.

    pytest offers no hook that comes before this import, and skips one that is registered.
    """
    name = str(folder / "conftest.py")
    if not config.pluginmanager.has_plugin(name):
        blank = ModuleType("conftest")
        blank.__file__ = name
        config.pluginmanager.register(blank, name)


def aim_collection(
    config: pytest.Config, layout: Layout, arguments: Sequence[str], *, only_ours: bool
) -> None:
    """Set what pytest collects: the arguments if there are any, else the cases roots too."""
    if arguments:
        config.args = [_case_for_its_files(config, layout, each) for each in arguments]
        return
    if missing := [root for root in layout.roots if not root.is_dir()]:
        raise pytest.UsageError(
            f"There is no folder {missing[0]}. Give the path of your cases, or name their "
            f"folder in the ini setting {ROOTS_SETTING}."
        )
    if only_ours:
        config.args = [str(root) for root in layout.roots]
    elif config.invocation_params.dir == config.rootpath:
        covered = [path_of(config, each) for each in config.args]
        new = (r for r in layout.roots if not any(r.is_relative_to(path) for path in covered))
        config.args = [*config.args, *map(str, new)]
    else:
        config.args = [_case_for_its_files(config, layout, each) for each in config.args]


def _case_for_its_files(config: pytest.Config, layout: Layout, argument: str) -> str:
    path = path_of(config, argument)
    file = layout.case_around(path) if os.path.exists(path) else None  # noqa: PTH110
    return str(file) if file and path not in (file, file.parent) else argument


def _normal(path: Path) -> Path:
    return Path(os.path.normpath(path))
