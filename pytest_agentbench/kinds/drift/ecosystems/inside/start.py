"""Runs a program: `python start.py PROGRAM`, with ctx as JSON on stdin."""

import builtins
import importlib.util
import inspect
import json
import os
import sys
import traceback
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType

CHANGE = json.loads(Path(os.environ["AGENTBENCH_CHANGE"]).read_bytes())
SOURCES: dict[str, str] = CHANGE["sources"]


class Context(dict[str, str]):
    """Answers both `ctx.baseUrl` and `ctx["baseUrl"]`."""

    def __getattr__(self, name: str) -> str:
        if name not in self:
            raise AttributeError(name)
        return self[name]


class Changed(SourceFileLoader):
    """Loads edited sources in place of the installed files, even of compiled ones."""

    @classmethod
    def find_spec(
        cls, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name in CHANGE["unresolved"]:
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)
        last = name.rpartition(".")[2]
        for folder in path or sys.path:
            for file in (Path(folder, last, "__init__.py"), Path(folder, f"{last}.py")):
                if os.path.realpath(file) in SOURCES:
                    loader = cls(name, str(file))
                    return importlib.util.spec_from_file_location(name, file, loader=loader)
        return None

    def get_code(self, fullname: str) -> CodeType:
        return compile(SOURCES[os.path.realpath(self.path)], self.path, "exec")


def run(program: Path) -> None:
    """Import the program and call its `main`. One that defines no function is a script."""
    ctx = vars(builtins)["ctx"] = Context(json.load(sys.stdin))
    sys.argv, sys.path[0] = [str(program)], str(program.parent)
    if any(CHANGE.values()):
        sys.meta_path.insert(0, Changed)
    names = vars(importlib.import_module(program.stem))
    functions = filter(inspect.isfunction, names.values())
    if "main" not in names and all(each.__module__ != program.stem for each in functions):
        return
    if not callable(main := names.get("main")):
        raise TypeError("The program defines no function `main`.")
    if inspect.iscoroutine(result := main(ctx)):
        import asyncio

        asyncio.run(result)


if __name__ == "__main__":
    status = 0
    try:
        run(Path(sys.argv[1]).absolute())
    except Exception:
        traceback.print_exc()
        status = 1
    # A thread that was left running must not turn the result into a timeout.
    os._exit(status)
