"""Makes a Python in the sandbox import the project from the workspace, whatever is installed.

It runs as that Python starts, which may be much older than ours: from `PYTHONPATH`, or under
another name from a `.pth` file of a prepared virtualenv.
"""

import os
import sys
from importlib.machinery import ModuleSpec, PathFinder

_ROOTS = [each for each in os.environ.get("AGENTBENCH_ROOTS", "").split(os.pathsep) if each]
_MODULES = set(os.environ.get("AGENTBENCH_MODULES", "").split())


def _first_installed() -> int:
    installed = [n for n, each in enumerate(sys.path) if str(each).endswith("-packages")]
    return min(installed, default=len(sys.path))


class _Workspace:
    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> "ModuleSpec | None":
        if path is not None or name not in _MODULES:
            return None
        # A test may put a module of the same name first on the path, and must get that one.
        found = PathFinder.find_spec(name, sys.path[: _first_installed()] + _ROOTS)
        if found is None:
            # An installed copy must not stand in for what the workspace lacks.
            raise ModuleNotFoundError("No module named " + repr(name), name=name)
        return found


def _run_the_one_that_we_hide() -> None:
    here = os.path.dirname(__file__)  # noqa: PTH120
    spec = PathFinder.find_spec(__name__, [each for each in sys.path if each != here])
    if spec and spec.loader:
        from importlib.util import module_from_spec

        spec.loader.exec_module(module_from_spec(spec))


if __name__ == "sitecustomize":
    _run_the_one_that_we_hide()
if _ROOTS:
    sys.path[_first_installed() : _first_installed()] = _ROOTS
    sys.meta_path.insert(0, _Workspace)
