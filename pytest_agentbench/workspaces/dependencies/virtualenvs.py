"""Taking the project out of a virtualenv that setup installed it in.

What is left is shared with other commits of the project, so a copy of this one's code would be
both stale and a give-away.
"""

import csv
import json
import os
import re
from collections.abc import Collection, Iterator
from importlib.metadata import PathDistribution
from pathlib import Path
from urllib.parse import unquote, urlsplit

from pytest_agentbench.workspaces.dependencies.supply import STARTUP
from pytest_agentbench.workspaces.placing import delete, is_real_folder

_HOOK = "_agentbench_workspace"


def detach(virtualenv: Path, tree: Path, start: Collection[str], name: str | None) -> list[str]:
    """Remove the code of the project in `tree`, and keep its metadata and its entry points.

    `name` is its distribution, of which a release may have come in as a dependency. Return the
    folders of the tree from which its modules came.
    """
    roots: list[str] = []
    for site in site_packages(virtualenv):
        roots += _editable_roots(site, tree)
        for link in site.glob("*.egg-link"):
            for metadata in Path(_text(link).partition("\n")[0]).glob("*.egg-info"):
                if metadata.is_relative_to(tree) and not (site / metadata.name).exists():
                    _drop_description(metadata.rename(site / metadata.name) / "PKG-INFO")
            link.unlink()
        for metadata in site.glob("*.dist-info"):
            if _came_from(metadata, tree, start) or _plain(metadata.name.split("-")[0]) == (
                name and _plain(name)
            ):
                roots += _uninstall(metadata, virtualenv, start)
        (site / f"{_HOOK}.py").write_bytes((STARTUP / "sitecustomize.py").read_bytes())
        (site / f"{_HOOK}.pth").write_text(f"import {_HOOK}\n")
    return list(dict.fromkeys(roots))


def site_packages(virtualenv: Path) -> list[Path]:
    """Return the folders that hold a virtualenv's packages."""
    found = {each.resolve() for each in virtualenv.glob("lib*/*/site-packages")}
    return sorted(each for each in found if each.is_relative_to(virtualenv))


def _editable_roots(site: Path, tree: Path) -> Iterator[str]:
    for file in site.glob("*.pth"):
        yield from _within(tree, map(Path, _text(file).splitlines()))
    # setuptools and `editables` map each module to its place, in a module of their own.
    for file in (*site.glob("__editable__*.py"), *site.glob("_*_impl_*.py")):
        places = re.findall(rf"['\"]({re.escape(str(tree))}/[^'\"]+)", _text(file))
        yield from _within(tree, (Path(p.removesuffix("/__init__.py")).parent for p in places))
    yield from _within(tree, (p.resolve().parent for p in site.iterdir() if p.is_symlink()))


def _within(tree: Path, folders: Iterator[Path]) -> list[str]:
    inside = (Path(os.path.normpath(each)) for each in folders)
    return ["/".join(p.relative_to(tree).parts) for p in inside if p.is_relative_to(tree)]


def _came_from(metadata: Path, tree: Path, start: Collection[str]) -> bool:
    try:
        url = urlsplit(json.loads(_text(metadata / "direct_url.json"))["url"])
    except (ValueError, KeyError, TypeError):
        return False
    found = _within(tree, iter([Path(unquote(url.path))]))
    # A wheel that the project keeps in its tree is a dependency like any other.
    return url.scheme == "file" and bool(found) and found[0] not in start


def _uninstall(metadata: Path, virtualenv: Path, start: Collection[str]) -> list[str]:
    site, roots = metadata.parent, []
    entries = PathDistribution(metadata).entry_points
    programs = {virtualenv / "bin" / e.name for e in entries if e.group.endswith("_scripts")}
    names = [row[0] for row in csv.reader(_text(metadata / "RECORD").splitlines()) if row]
    sources = [name for name in names if name.endswith(".py")]
    for top in dict.fromkeys(name.partition("/")[0] for name in sources):
        own = [name for name in sources if name.partition("/")[0] == top]
        found = [
            p.removesuffix(name) for name in own[:5] for p in start if f"/{p}".endswith(f"/{name}")
        ]
        if found:
            roots.append(min(found, key=lambda root: (-found.count(root), len(root))).rstrip("/"))
    for file in (Path(os.path.normpath(site / name)) for name in names):
        if file.is_relative_to(virtualenv) and metadata not in file.parents:
            compiled = file.with_name("__pycache__").glob(f"{file.stem}.*.pyc")
            for each in () if file in programs or is_real_folder(file) else (*compiled, file):
                delete(virtualenv, str(each.relative_to(virtualenv)))
    _drop_description(metadata / "METADATA")
    return roots


def _drop_description(file: Path) -> None:
    if file.is_file():
        headers = file.read_bytes().partition(b"\n\n")[0]
        file.unlink()
        file.write_bytes(headers + b"\n")


def _plain(name: str) -> str:
    return re.sub(r"[-_.]+", "_", name).lower()


def _text(file: Path) -> str:
    return file.read_text(encoding="utf-8", errors="replace") if file.is_file() else ""
