"""Protected definitions keep their syntax tree, and nothing takes their place."""

import ast
from collections.abc import Iterable, Iterator

from pytest_agentbench.kinds.refactoring.sources import Versions, is_test
from pytest_agentbench.kinds.refactoring.syntax.definitions import (
    ANY,
    Patch,
    bindings,
    definition,
    patches,
)
from pytest_agentbench.kinds.refactoring.syntax.module import Module
from pytest_agentbench.kinds.refactoring.syntax.parsing import fingerprint


def protected_faults(
    protected: Iterable[str], versions: Versions, changed: Iterable[str]
) -> Iterator[str]:
    """Yield each protected definition that was changed, removed or rebound."""
    patched = [each for path in changed for each in new_patches(versions, path)]
    for address in protected:
        path, _, name = address.partition("::")
        before, _, candidate = versions.modules(path)
        now = bindings(candidate, name)
        intruders = [
            module.at(node)
            for module, patch, node in patched
            if patch.hits(candidate, name) and (module.path == path or patch.owner != ANY)
        ]
        if not now:
            yield f"{address} is protected, and was removed"
        elif intruders:
            yield f"{address} is protected, and is rebound at {intruders[0]}"
        elif len(now) > len(bindings(before, name)) or _lost_force(before, candidate, name):
            yield f"{address} is protected, and is rebound or made dead code"
        elif _trees(candidate, name) != _trees(before, name):
            yield f"{address} is protected, and was changed"


def new_patches(versions: Versions, path: str) -> Iterator[tuple[Module, Patch, ast.AST]]:
    """Yield the attributes that only the candidate sets in a file. A test may mock at will."""
    if not is_test(path):
        before, reference, candidate = versions.modules(path)
        known = patches(before).keys() | patches(reference).keys()
        for patch, node in patches(candidate).items():
            if patch not in known:
                yield candidate, patch, node


def _lost_force(before: Module, candidate: Module, name: str) -> bool:
    return definition(before, name) is not None and definition(candidate, name) is None


def _trees(module: Module, name: str) -> list[object]:
    """Return each statement that binds a name, with the kinds of statement around it."""
    found: list[object] = []
    for node in bindings(module, name):
        statement, *around = (e for e in module.ancestors(node) if isinstance(e, ast.stmt))
        # Other names may join or leave the same import statement.
        own = module.imported(node) if isinstance(node, ast.alias) else None
        found.append((own or fingerprint(statement, docstrings=True), list(map(type, around))))
    return found
