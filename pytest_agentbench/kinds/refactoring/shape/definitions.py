"""Assertions on what a file defines."""

import ast
from typing import Literal

from pydantic import JsonValue

from pytest_agentbench.kinds.refactoring.shape.assertion import (
    Assertion,
    Name,
    Unmet,
    defined,
    function,
)
from pytest_agentbench.kinds.refactoring.syntax.constants import is_literal, is_main_guard, truth
from pytest_agentbench.kinds.refactoring.syntax.definitions import (
    ANY,
    bindings,
    is_on_self,
    patches,
)
from pytest_agentbench.kinds.refactoring.syntax.module import Module, last_part
from pytest_agentbench.kinds.refactoring.syntax.parsing import Definition, Function, fingerprint

_METHOD_MAKERS = {
    *("builtins.property", "builtins.staticmethod", "builtins.classmethod"),
    *("functools.cached_property", "functools.partialmethod"),
}


class DefinesFunction(Assertion):
    """The function exists, with these parameter names in order."""

    kind: Literal["defines_function"]
    name: Name
    params: tuple[str, ...] | None = None
    """With `self`, `*args` and `**kwargs`. A bare `*` or `/` is compared only if it is listed."""

    def check(self, module: Module) -> None:
        args = function(module, self.name).args
        if self.params is None:
            return
        found = [each.arg for each in args.posonlyargs]
        found += ["/"] if found and "/" in self.params else []
        found += [each.arg for each in args.args]
        if args.vararg:
            found.append(f"*{args.vararg.arg}")
        elif args.kwonlyargs and "*" in self.params:
            found.append("*")
        found += [each.arg for each in args.kwonlyargs]
        found += [f"**{args.kwarg.arg}"] if args.kwarg else []
        if tuple(found) != self.params:
            raise Unmet(f"`{self.name}` takes ({', '.join(found)}), not ({', '.join(self.params)})")


class NotDefines(Assertion):
    """The name is gone, and is not kept as an alias or tucked inside a function."""

    kind: Literal["not_defines"]
    name: Name

    def check(self, module: Module) -> None:
        owner, name = [module.name, *self.name.split(".")][-2:]
        # A plain import is how a file goes on using what was moved out of it.
        found = [
            node
            for node in bindings(module, self.name)
            if not (isinstance(node, ast.alias) and node.name == name)
        ]
        if name not in _nested(module.before):
            found += _nested(module).get(name, [])
        found += [
            node
            for patch, node in patches(module).items()
            if patch.name == name and patch.owner in (owner, ANY) and not is_on_self(node)
        ]
        if found:
            raise Unmet(f"`{self.name}` is still defined at {module.at(found[0])}")


class DefinesClass(Assertion):
    """The class exists, is a (frozen) dataclass if asked, and has these fields in order."""

    kind: Literal["defines_class"]
    name: Name
    dataclass: bool | None = None
    frozen: bool | None = None
    fields: tuple[str, ...] | None = None

    def check(self, module: Module) -> None:
        found = defined(module, self.name)
        if not isinstance(found, ast.ClassDef):
            raise Unmet(f"`{self.name}` is not a class")
        decorators = (module.meaning(each) for each in found.decorator_list)
        marks = [each for each in decorators if _is_dataclass(module, each)]
        if (self.dataclass or self.frozen) and not marks:
            raise Unmet(f"`{self.name}` is not a dataclass")
        options = [option for mark in marks for option in getattr(mark, "keywords", [])]
        if self.frozen and not any(o.arg == "frozen" and truth(module, o.value) for o in options):
            raise Unmet(f"`{self.name}` is not frozen")
        fields = tuple(
            each.target.id
            for each in found.body
            if isinstance(each, ast.AnnAssign)
            and isinstance(each.target, ast.Name)
            and _is_field(module, each.annotation)
        )
        if self.fields is not None and fields != self.fields:
            wanted = ", ".join(self.fields)
            raise Unmet(f"`{self.name}` has the fields ({', '.join(fields)}), not ({wanted})")


class DefinesConstant(Assertion):
    """The module gives the name a literal of this value and type, and never another."""

    kind: Literal["defines_constant"]
    name: Name
    value: JsonValue

    def check(self, module: Module) -> None:
        found = defined(module, self.name)
        if not is_literal(module.assigned(found), self.value):
            raise Unmet(f"`{self.name}` is not the literal {self.value!r}: {module.quote(found)}")


class DefinesOnly(Assertion):
    """The file has no new function, class, method or module-level name but these."""

    kind: Literal["defines_only"]
    names: tuple[Name, ...]

    def check(self, module: Module) -> None:
        now, before = defined_names(module), defined_names(module.before)
        gone = before - now
        # A renamed class takes its methods along, and moved code its nested functions.
        moved = {name.partition(".")[2] for name in gone if name.partition(".")[0] in gone}
        extra = {
            name
            for name in now - before - set(self.names)
            if not (name.partition(".")[0] in self.names and name.partition(".")[2] in moved - {""})
        }
        extra |= _nested(module).keys() - _nested(module.before).keys() - self._last_parts
        if extra:
            raise Unmet(f"it also defines {', '.join(f'`{name}`' for name in sorted(extra))}")

    @property
    def _last_parts(self) -> set[str]:
        return {last_part(name) for name in self.names if "." in name}


def defined_names(module: Module | None) -> set[str]:
    """Return a file's functions, classes, methods and module-level variables."""
    if module is None:
        return set()
    variables = {
        name
        for name, nodes in module.names(module.tree).items()
        for node in nodes
        if isinstance(node, ast.Name) and not any(map(is_main_guard, module.ancestors(node)))
    }
    methods = {
        f"{module.qualified(owner)}.{name}"
        for owner in module.scope
        if isinstance(owner, ast.ClassDef) and not _is_nested(module, owner)
        for name, nodes in module.names(owner).items()
        if any(_is_method(module, owner, module.assigned(node)) for node in nodes)
    }
    return (
        variables
        | methods
        | {
            module.qualified(node)
            for node in module.scope
            if isinstance(node, Definition) and not _is_nested(module, node)
        }
    )


def _nested(module: Module | None) -> dict[str, list[ast.AST]]:
    found: dict[str, list[ast.AST]] = {}
    for node in module.scope if module else ():
        if module and isinstance(node, Definition) and _is_nested(module, node):
            found.setdefault(node.name, []).append(node)
        elif module and isinstance(node, ast.Name) and _names_a_new_lambda(module, node):
            found.setdefault(node.id, []).append(node)
    return found


def _is_method(module: Module, owner: ast.ClassDef, value: ast.expr | None) -> bool:
    """Whether a value in a class's body is a method made without `def`, or an alias of one."""
    match value:
        case ast.Name(name):
            return any(isinstance(each, Function) for each in module.names(owner).get(name, []))
        case ast.Call(callee):
            return module.origin(callee) in _METHOD_MAKERS
    return isinstance(value, ast.Lambda)


def _names_a_new_lambda(module: Module, node: ast.Name) -> bool:
    """Whether this is `name = lambda` in a function. Inlining may name one that was an argument."""
    value = module.assigned(node) if isinstance(node.ctx, ast.Store) else None
    if not (isinstance(value, ast.Lambda) and _is_nested(module, node)):
        return False
    old = module.before.scope if module.before else ()
    return all(fingerprint(e) != fingerprint(value) for e in old if isinstance(e, ast.Lambda))


def _is_nested(module: Module, node: ast.AST) -> bool:
    return any(isinstance(each, Function) for each in module.ancestors(module.parent[node]))


def _is_dataclass(module: Module, decorator: ast.expr) -> bool:
    origin = module.origin(decorator.func if isinstance(decorator, ast.Call) else decorator)
    # An unbound `dataclass` can only have come from a star import.
    return origin in ("dataclasses.dataclass", "builtins.dataclass")


def _is_field(module: Module, annotation: ast.expr) -> bool:
    head = annotation.value if isinstance(annotation, ast.Subscript) else annotation
    return last_part(module.origin(head)) not in ("ClassVar", "KW_ONLY")
