"""Packages from PyPI, and programs that are Python modules."""

import os

from pytest_agentbench.kinds.drift.case import DriftCase, Side
from pytest_agentbench.kinds.drift.ecosystems.protocol import (
    INSIDE,
    Ecosystem,
    Library,
    installed,
    keywords,
)
from pytest_agentbench.sandboxes.protocol import Sandbox
from pytest_agentbench.workspaces.dependencies.installing import Recipe
from pytest_agentbench.workspaces.dependencies.toolchains import toolchains_in
from pytest_agentbench.workspaces.dependencies.virtualenvs import site_packages

_VIRTUALENV = ".venv"
# pip refuses a package whose Requires-Python leaves this interpreter out. Giving the virtualenv a
# pip of its own takes longer than all the rest, so that is done only where there is no other.
_INSTALL = f"""\
python=$(command -v python3)
if "$python" -m pip help 2>/dev/null | grep -e --python >/dev/null; then
  "$python" -m venv --without-pip {_VIRTUALENV}
  "$python" -m pip --python {_VIRTUALENV}/bin/python install -r requirements.txt
else
  "$python" -m venv {_VIRTUALENV}
  {_VIRTUALENV}/bin/python -m pip install -r requirements.txt
fi"""
_VERSION_CHECK = """\
from importlib.metadata import version


def main(ctx):
    assert version("%s") == "%s", %s
"""
# A distribution's modules need not bear its name.
_IMPORT_CHECK = """\
from importlib.metadata import files

for file in files("%s"):
    if file.parts[1:] == ("__init__.py",) or file.parts == (f"{file.stem}.py",):
        __import__(file.parts[0].removesuffix(".py"))
"""


class Pypi(Ecosystem):
    """Gives each side a virtualenv of its own, made by the sandbox's Python."""

    language = "Python"
    suffix = ".py"
    contract = (
        "A program is one Python module, with `def main(ctx):` or `async def main(ctx):`. It "
        "passes if that function returns, and fails if anything raises, so check outcomes with "
        "`assert`. It can import the standard library and the installed packages, and write files "
        "in its working folder."
    )
    passing = "def main(ctx):\n    pass\n"
    failing = 'def main(ctx):\n    raise RuntimeError("on any version")\n'

    def version_check(self, case: DriftCase) -> str:
        return _VERSION_CHECK % (case.package, case.old.version, keywords(case))

    def import_check(self, package: str) -> str:
        return _IMPORT_CHECK % package

    def install(self, case: DriftCase, side: Side, sandbox: Sandbox) -> Library:
        pins = "".join(f"{name}=={version}\n" for name, version in case.pins(side).items())
        manifest = {"requirements.txt": pins, "install.sh": _INSTALL}
        recipe = Recipe(commands=["bash -e install.sh"])
        dependencies = installed(case, side, manifest, recipe, sandbox)
        others = toolchains_in(sandbox, case.image).search_path
        return Library(
            folder=site_packages(dependencies.made[_VIRTUALENV])[0],
            dependencies=dependencies,
            argv=[f"{_VIRTUALENV}/bin/python", "-u", "-B", str(INSIDE / "start.py")],
            env={"PATH": os.pathsep.join([f"{_VIRTUALENV}/bin", others]), "PYTHONHASHSEED": "0"},
        )
