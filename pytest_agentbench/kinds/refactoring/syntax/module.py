"""A parsed file, and what each name in it stands for."""

import ast
from collections import defaultdict
from collections.abc import Iterator
from pathlib import PurePosixPath

from pytest_agentbench.kinds.refactoring.syntax.parsing import Definition, Function, parse

Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
Scope = ast.Module | Definition | ast.Lambda | Comprehension

_MAX_ALIAS_HOPS = 8


class Module:
    """One Python file, with its scopes and the nodes that bind a name in each."""

    def __init__(self, path: str, source: bytes, before: "Module | None" = None) -> None:
        self.path = path
        self.before = before
        """The same file as the agent was given it, if it was there."""
        self.tree = parse(source, path)
        self.parent: dict[ast.AST, ast.AST] = {}
        self.scope: dict[ast.AST, Scope] = {}
        """The scope in which each node is evaluated."""
        self._position: dict[ast.AST, int] = {}
        self._lines = source.splitlines()
        self._declared: dict[tuple[Scope, str], ast.Global | ast.Nonlocal] = {}
        self._bindings: dict[Scope, dict[str, list[ast.AST]]] = defaultdict(dict)
        self._place(self.tree, self.tree)
        for node in self.scope:
            if name := self._name_bound_by(node):
                self._bindings[self._home(node, name)].setdefault(name, []).append(node)

    @property
    def name(self) -> str:
        """The last part of the name by which it is imported."""
        path = PurePosixPath(self.path)
        return path.parent.name if path.stem == "__init__" else path.stem

    def names(self, scope: Scope) -> dict[str, list[ast.AST]]:
        """Return the nodes that bind or delete each name of a scope, in the file's order."""
        return self._bindings[scope]

    def owner(self, node: ast.AST, name: str) -> Scope:
        """Return the scope in which Python finds `name` when `node` reads it."""
        scope = first = self.scope[node]
        while scope is not self.tree:
            if isinstance(self._declared.get((scope, name)), ast.Global):
                break
            if name in self.names(scope) and (
                scope is first or not isinstance(scope, ast.ClassDef)
            ):
                return scope
            scope = self.scope[scope]
        return self.tree

    def origin(self, node: ast.AST) -> str:
        """Return the dotted name that an expression stands for, seen through imports and aliases.

        A name that the file does not bind is in `builtins`. One that it binds itself, and the
        part that is no name at all, is under `?`.
        """
        tail: list[str] = []
        for _ in range(_MAX_ALIAS_HOPS):
            while isinstance(node, ast.Attribute):
                tail.insert(0, node.attr)
                node = node.value
            if not isinstance(node, ast.Name):
                return ".".join(["?", *tail])
            bound = self.names(self.owner(node, node.id)).get(node.id)
            if not bound:
                return ".".join(["builtins", node.id, *tail])
            if isinstance(bound[-1], ast.alias):
                return ".".join([self.imported(bound[-1]), *tail])
            value = self.assigned(bound[-1])
            if len(bound) > 1 or not isinstance(value, ast.Name | ast.Attribute):
                return ".".join(["?", node.id, *tail])
            node = value
        return ".".join(["?", *tail])

    def meaning(self, node: ast.expr) -> ast.expr:
        """Return the expression that a name stands for, if one assignment alone binds it."""
        for _ in range(_MAX_ALIAS_HOPS):
            if not isinstance(node, ast.Name):
                break
            bound = self.names(self.owner(node, node.id)).get(node.id, [])
            if len(bound) != 1 or (value := self.assigned(bound[0])) is None:
                break
            node = value
        return node

    def imported(self, alias: ast.alias) -> str:
        """Return the dotted name of what an import binds."""
        statement = self.parent[alias]
        if isinstance(statement, ast.ImportFrom):
            return f"{'.' * statement.level}{statement.module or ''}.{alias.name}"
        return alias.name if alias.asname else alias.name.partition(".")[0]

    def assigned(self, target: ast.AST) -> ast.expr | None:
        """Return the expression that a plain assignment gives to one of its targets."""
        parent = self.parent[target]
        if isinstance(parent, ast.Assign | ast.AnnAssign):
            return parent.value
        if isinstance(parent, ast.Tuple | ast.List):
            values = self.assigned(parent)
            if isinstance(values, ast.Tuple | ast.List) and len(values.elts) == len(parent.elts):
                return values.elts[self._position[target]]
        return None

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        """Yield a node and all that enclose it, from the inside out."""
        while node is not self.tree:
            yield node
            node = self.parent[node]

    def qualified(self, definition: Definition) -> str:
        """Return `function`, `Class.method` or `outer.inner`."""
        path = [each.name for each in self.ancestors(definition) if isinstance(each, Definition)]
        return ".".join(reversed(path))

    def is_elif(self, node: ast.AST) -> bool:
        """Whether this is an `elif`, which has the same tree as an `if` under `else:`."""
        if not isinstance(node, ast.If) or node.lineno > len(self._lines):
            return False
        return self._lines[node.lineno - 1].lstrip().startswith(b"elif")

    def at(self, node: ast.AST) -> str:
        """Return `path:line`."""
        return f"{self.path}:{getattr(node, 'lineno', 1)}"

    def quote(self, node: ast.AST) -> str:
        """Return the start of the line on which a node begins, for a message."""
        number = getattr(node, "lineno", 1)
        line = b"".join(self._lines[number - 1 : number])
        return f"`{line.decode('utf-8-sig', 'replace').strip()[:80]}`"

    def _place(self, node: ast.AST, scope: Scope) -> None:
        self.scope[node] = scope
        if isinstance(node, ast.Global | ast.Nonlocal):
            self._declared.update({(scope, name): node for name in node.names})
        inner = set(_own_children(node))
        for position, child in enumerate(ast.iter_child_nodes(node)):
            self.parent[child], self._position[child] = node, position
            self._place(child, node if isinstance(node, Scope) and child in inner else scope)

    def _name_bound_by(self, node: ast.AST) -> str | None:
        match node:
            case ast.Name(ctx=ast.Store() | ast.Del()):
                parent = self.parent[node]
                only_declared = isinstance(parent, ast.AnnAssign) and parent.value is None
                return None if only_declared else node.id
            case ast.alias():
                return node.asname or node.name.partition(".")[0]
            case ast.arg():
                return node.arg
            case ast.MatchMapping():
                return node.rest
        named = Definition | ast.ExceptHandler | ast.MatchAs | ast.MatchStar
        return node.name if isinstance(node, named) else None

    def _home(self, node: ast.AST, name: str) -> Scope:
        if isinstance(node, ast.arg):
            return next(e for e in self.ancestors(node) if isinstance(e, Function | ast.Lambda))
        scope = self.scope[node]
        if isinstance(self.parent[node], ast.NamedExpr):
            while isinstance(scope, Comprehension):
                scope = self.scope[scope]
        while isinstance(self._declared.get((scope, name)), ast.Nonlocal):
            scope = self.scope[scope]
        return self.tree if (scope, name) in self._declared else scope


def _own_children(node: ast.AST) -> list[ast.AST]:
    """Return the children in a node's own scope; decorators and defaults are outside it."""
    if isinstance(node, Definition):
        return list(node.body)
    if isinstance(node, ast.Lambda):
        return [node.body]
    return list(ast.iter_child_nodes(node)) if isinstance(node, Comprehension) else []


def last_part(dotted: str) -> str:
    """Return `method` of `Class.method`."""
    return dotted.rpartition(".")[2]
