"""No file imports a module that is new to it, unless the case allows that."""

import ast
from collections.abc import Iterator
from pathlib import PurePosixPath

from pytest_agentbench.kinds.refactoring.case import RefactoringCase
from pytest_agentbench.kinds.refactoring.sources import Versions, is_test
from pytest_agentbench.kinds.refactoring.syntax.module import Module

_IMPORTERS = {"builtins.__import__", "importlib.__import__", "importlib.import_module"}
_EVALUATORS = {"builtins.exec", "builtins.eval"}
_COMPUTED = "<computed>"


def import_faults(case: RefactoringCase, versions: Versions, path: str) -> Iterator[str]:
    """Yield each new import in one file, wherever and however it is made."""
    before, reference, candidate = versions.modules(path)
    # A new file holds code that was moved there, and that code needs its imports.
    sources = [before]
    if path not in versions.before.paths:
        sources = [m for m in versions.before.modules() if is_test(path) or not is_test(m.path)]
    allowed = {root for module in sources for root in _roots(module)}
    allowed |= {"__future__", *case.allowed_imports, *_own_modules(case, versions, path)}
    allowed |= {"pytest"} if is_test(path) else set()
    allowed |= _roots(reference).keys() & {_COMPUTED}
    for root, node in _roots(candidate).items():
        if root not in allowed:
            what = "code or an import that is computed" if root == _COMPUTED else f"`{root}`"
            yield f"{candidate.at(node)}: a new import of {what}"


def _own_modules(case: RefactoringCase, versions: Versions, importer: str) -> Iterator[str]:
    """Yield the names by which a file can import the case's own code."""
    import_roots = {PurePosixPath(), PurePosixPath("src")}
    import_roots |= {PurePosixPath(importer).parent} if is_test(importer) else set()
    # An allowed file that the candidate did not write could name an installed module.
    for path in {*versions.before.paths, *case.allowed_files} & {*versions.candidate.paths}:
        if is_test(importer) or not is_test(path):
            pure = PurePosixPath(path).with_suffix("")
            yield from (each.name for each in (pure, *pure.parents) if each.parent in import_roots)


def _roots(module: Module) -> dict[str, ast.AST]:
    found: dict[str, ast.AST] = {}
    for node in module.scope:
        for name in _imported_by(module, node):
            found.setdefault(name.partition(".")[0], node)
    found.pop("", None)  # A relative import is of the case's own code.
    return found


def _imported_by(module: Module, node: ast.AST) -> list[str]:
    match node:
        case ast.Import():
            return [alias.name for alias in node.names]
        case ast.ImportFrom(level=0, module=str() as name):
            return [name]
        case ast.Subscript(value=table, slice=ast.Constant(str() as name)):
            return [name] if module.origin(table) == "sys.modules" else []
        case ast.Name(id="__builtins__"):
            return ["builtins"]
        case ast.Name(ctx=ast.Load()) | ast.Attribute(ctx=ast.Load()):
            origin = module.origin(node)
            if origin in _IMPORTERS:
                match module.parent[node]:
                    case ast.Call(callee, [ast.Constant(str() as name), *_]) if callee is node:
                        return [name]
            return [_COMPUTED] if origin in _IMPORTERS | _EVALUATORS else []
    return []
