"""From where in a tree its Python modules are imported."""

import re
from collections.abc import Collection, Sequence

RUNNER_MODULES = {"pytest", "_pytest", "pluggy", "iniconfig", "packaging", "pygments", "py"}
_PACKAGE = re.compile(r"(lib|python|(?:[\w-]+/){1,2}src)/\w+/__init__\.py")
_SAMPLES = re.compile(r"(^|/)(tests?|testing|examples?|docs?|fixtures|benchmarks?)/")


def usual_roots(paths: Collection[str]) -> list[str]:
    """Return the top, `src`, and the other folders in which projects keep packages."""
    found = {match[1] for path in paths if (match := _PACKAGE.fullmatch(path))}
    others = (r for r in found if f"{r}/__init__.py" not in paths and not _SAMPLES.search(r))
    return ["", "src", *sorted(others)]


def modules_in(paths: Collection[str], roots: Sequence[str]) -> frozenset[str]:
    """Return the top-level names that these paths give under these roots."""
    under = "|".join(re.escape(root and f"{root}/") for root in roots)
    module = re.compile(rf"(?:{under})(\w+)(?:/__init__)?\.py")
    return frozenset(match[1] for path in paths if (match := module.fullmatch(path)))
