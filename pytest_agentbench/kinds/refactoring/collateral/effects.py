"""What a statement does on import, beyond giving names their values."""

import ast
from collections.abc import Iterator

from pytest_agentbench.kinds.refactoring.syntax.constants import is_main_guard
from pytest_agentbench.kinds.refactoring.syntax.module import Module, last_part
from pytest_agentbench.kinds.refactoring.syntax.parsing import Function

_BUILDERS = {
    "abc": "abstractmethod",
    "builtins": "abs bool bytes classmethod dict enumerate float frozenset int len list max min "
    "object property range reversed round set slice sorted staticmethod str sum tuple zip",
    "collections": "Counter OrderedDict defaultdict deque namedtuple",
    "contextlib": "asynccontextmanager contextmanager",
    "datetime": "date datetime time timedelta timezone",
    "logging": "getLogger",
    "re": "compile escape",
    "types": "MappingProxyType SimpleNamespace",
}
"""Callables, by module, that build a value and touch nothing else."""
_PURE_MODULES = {"dataclasses", "enum", "fractions", "functools", "math", "operator", "typing"}
_PURE = {f"{module}.{name}" for module, names in _BUILDERS.items() for name in names.split()}
_PURE |= {"decimal.Decimal", "pathlib.Path", "pathlib.PurePath"}


def on_import(statement: ast.AST) -> Iterator[ast.AST]:
    """Yield the nodes of a statement that are evaluated when it runs, so no function's body."""
    pending = [statement]
    while pending:
        yield (node := pending.pop())
        if isinstance(node, Function):
            pending += [node.args, *node.decorator_list, *filter(None, [node.returns])]
        elif isinstance(node, ast.Lambda):
            pending.append(node.args)
        elif not is_main_guard(node):
            pending += ast.iter_child_nodes(node)
        elif isinstance(node, ast.If):
            pending += node.orelse


def effects(module: Module, statement: ast.AST) -> list[str]:
    """Return a label for each thing that a statement does, the same however it is spelled."""
    found: list[str] = []
    for node in on_import(statement):
        # Applying a decorator is a call; `@field(...)` is counted as the call that it holds.
        bare = [e for e in getattr(node, "decorator_list", []) if not isinstance(e, ast.Call)]
        callees = [node.func] if isinstance(node, ast.Call) else bare
        found += [call_of(last_part(module.origin(e))) for e in callees if not _is_pure(module, e)]
        match node:
            case ast.Attribute(ctx=ast.Store() | ast.Del()):
                found.append(f"sets `.{node.attr}`")
            case ast.Subscript(ctx=ast.Store() | ast.Del()):
                found.append(f"sets an item of `{last_part(module.origin(node.value))}`")
            case ast.alias(name="*"):
                found.append(f"imports `{module.imported(node)}`")
            case ast.AugAssign():
                found.append(f"updates `{last_part(module.origin(node.target))}`")
            case ast.Raise() | ast.Assert() | ast.While() | ast.With():
                found.append(f"runs `{type(node).__name__.lower()}`")
            case ast.If() if is_main_guard(node):
                found.append("makes the file a script")
    return found


def call_of(name: str) -> str:
    """Return the label of a call."""
    return f"calls `{name}`"


def _is_pure(module: Module, callee: ast.expr) -> bool:
    match callee:
        case ast.Attribute(value=ast.Constant()) | ast.Attribute(attr="setter" | "deleter"):
            return True
    origin = module.origin(callee)
    return origin in _PURE or origin.partition(".")[0] in _PURE_MODULES
