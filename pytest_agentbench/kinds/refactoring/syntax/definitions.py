"""What a name such as `Class.method` comes to mean once a file has been imported."""

import ast
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from pytest_agentbench.kinds.refactoring.syntax.liveness import executed
from pytest_agentbench.kinds.refactoring.syntax.module import Module, last_part
from pytest_agentbench.kinds.refactoring.syntax.parsing import Definition

ANY = "*"
"""In a patch: an owner that the source does not tell."""


class Patch(NamedTuple):
    """An attribute that code sets or deletes from outside its owner's body."""

    owner: str
    name: str

    def hits(self, module: Module, dotted: str) -> bool:
        """Whether it replaces a definition or what encloses that, or reaches into it."""
        path = [module.name, *dotted.split(".")]
        links = pairwise(path)
        replaces = any(self.name == name and self.owner in (owner, ANY) for owner, name in links)
        return replaces or self.owner == path[-1]


def bindings(module: Module, dotted: str) -> list[ast.AST]:
    """Return every node that binds or deletes a name in its scope, dead or alive."""
    found: list[ast.AST] = [module.tree]
    for part in dotted.split("."):
        scopes = [each for each in found if isinstance(each, ast.Module | Definition)]
        found = [node for scope in scopes for node in module.names(scope).get(part, [])]
    return found


def definition(module: Module, dotted: str) -> ast.AST | None:
    """Return the binding of a name that is in force, or None if it is missing or replaced."""
    node: ast.AST = module.tree
    for part in dotted.split("."):
        if not isinstance(node, ast.Module | Definition):
            return None
        bound = [each for each in module.names(node).get(part, []) if not _is_accessor(each)]
        if any(module.scope[each] is not node for each in bound):
            return None  # A function can rebind it at any time, through `global`.
        running = executed(module, node)
        if not (bound := [each for each in bound if each in running]):
            return None
        node = bound[-1]
    known = patches(module.before) if module.before else {}
    # `self.total = 1` does not replace a property of that name.
    is_property = isinstance(node, Definition) and "." in dotted and node.decorator_list
    for patch, place in patches(module).items():
        replaces = patch.owner != last_part(dotted) and patch.hits(module, dotted)
        if replaces and patch not in known and not (is_property and is_on_self(place)):
            return None
    return node


def patches(module: Module) -> dict[Patch, ast.AST]:
    """Return each attribute that a file sets by assignment, `setattr` or a namespace's dict."""
    return {
        Patch(_owner(module, target), name): node
        for node in module.scope
        for target, name in _written(module, node)
    }


def _written(module: Module, node: ast.AST) -> Iterator[tuple[ast.expr, str]]:
    match node:
        case ast.Attribute(target, name, ast.Store() | ast.Del()):
            yield target, name
        case ast.Subscript(target, ast.Constant(str() as name), ast.Store() | ast.Del()):
            if _is_namespace(module, target):
                yield target, name
        case ast.Call(ast.Attribute(target)) if _is_namespace(module, target):
            if node.func.attr in ("update", "pop", "__setitem__", "__delitem__"):  # type: ignore[attr-defined]
                keys = [key for arg in node.args[:1] for key in getattr(arg, "keys", [arg])]
                yield from ((target, str(key.value)) for key in keys if _is_text(key))
                yield from ((target, keyword.arg) for keyword in node.keywords if keyword.arg)
        case ast.Call(callee, [target, ast.Constant(str() as name), *_]):
            if module.origin(callee) in ("builtins.setattr", "builtins.delattr"):
                yield target, name


def _is_text(node: ast.AST | None) -> bool:
    return isinstance(node, ast.Constant) and isinstance(node.value, str)


def _is_namespace(module: Module, node: ast.expr) -> bool:
    if isinstance(node, ast.Name):
        bound = module.names(module.owner(node, node.id)).get(node.id)
        node = (module.assigned(bound[-1]) if bound else None) or node
    if isinstance(node, ast.Call):
        return module.origin(node.func) in ("builtins.globals", "builtins.vars", "builtins.locals")
    return isinstance(node, ast.Attribute) and node.attr in ("__dict__", "__globals__")


def _owner(module: Module, target: ast.expr) -> str:
    match target:
        case ast.Name("self" | "cls") | ast.Call(ast.Name("type")) | ast.Attribute(_, "__class__"):
            classes = (each for each in module.ancestors(target) if isinstance(each, ast.ClassDef))
            return next((each.name for each in classes), "")
        case ast.Subscript(value=table) if module.origin(table) == "sys.modules":
            return ANY
    if _is_namespace(module, target):
        return ANY
    origin = module.origin(target)
    # A parameter `cart` in cart.py is not the module.
    is_local = isinstance(target, ast.Name) and module.owner(target, target.id) is not module.tree
    return "" if is_local and origin == f"?.{getattr(target, 'id', '')}" else last_part(origin)


def is_on_self(node: ast.AST) -> bool:
    """Whether this is `self.name`, whose data may well share a name with a method."""
    return isinstance(node, ast.Attribute) and getattr(node.value, "id", None) == "self"


def _is_accessor(node: ast.AST) -> bool:
    """Whether this is `@x.setter def x`, which adds to a property and does not replace it."""
    return isinstance(node, Definition) and any(
        isinstance(each, ast.Attribute) and each.attr in ("setter", "deleter")
        for each in node.decorator_list
    )
