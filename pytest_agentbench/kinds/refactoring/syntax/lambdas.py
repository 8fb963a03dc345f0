"""Following a function's lambdas through its local names, to tell which may ever be called."""

import ast
from collections import defaultdict
from collections.abc import Iterator

from pytest_agentbench.kinds.refactoring.syntax.module import Module, Scope
from pytest_agentbench.kinds.refactoring.syntax.parsing import Function

Local = tuple[Scope, str]
_HOLDING = ast.Tuple | ast.List | ast.Set | ast.Dict | ast.Starred | ast.IfExp | ast.BoolOp


class Lambdas:
    """Told of each live node, it says whose bodies can run from then on."""

    def __init__(self, module: Module, function: Function, *, all_escape: bool) -> None:
        self._module, self._function, self._all_escape = module, function, all_escape
        self._escaped: set[Local] = set()
        self._held: dict[Local, list[ast.Lambda | ast.Name]] = defaultdict(list)
        self._released: set[ast.AST] = set()

    def released_by(self, node: ast.AST) -> Iterator[ast.Lambda]:
        """Yield, once each, the lambdas that this node puts where they may be called."""
        if not isinstance(node, ast.Lambda | ast.Name):
            return
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            return
        holders = None if self._all_escape else self._holders(node)
        if holders is not None and self._escaped.isdisjoint(holders):
            for holder in holders:
                self._held[holder].append(node)
            return
        pending: list[ast.Lambda | ast.Name] = [node]
        while pending:
            value = pending.pop()
            if isinstance(value, ast.Name):
                self._escaped.add(local := (self._module.owner(value, value.id), value.id))
                pending += self._held.pop(local, [])
            elif value not in self._released:
                self._released.add(value)
                yield value

    def _holders(self, value: ast.AST) -> list[Local] | None:
        """Return the local names that alone receive a value, or None if it goes anywhere else."""
        module, path = self._module, [value]
        targets: list[ast.expr] = []
        parent = module.parent[value]
        while isinstance(parent, _HOLDING | ast.NamedExpr) and not _only_tests(parent, path[-1]):
            targets += [parent.target] if isinstance(parent, ast.NamedExpr) else []
            path.append(parent)
            parent = module.parent[parent]
        holders: list[Local] = []
        match parent:
            case ast.Assign():
                targets += parent.targets
            case ast.AnnAssign(target=target):
                targets.append(target)
            case ast.For(target, iterated) | ast.comprehension(target, iterated) if (
                iterated is path[-1]
            ):
                targets.append(target)
            case ast.arguments():
                holders += self._parameters(parent, path[-1])
            case _ if not _only_tests(parent, path[-1]):
                return None
        for node in (each for target in targets for each in ast.walk(target)):
            if isinstance(node, ast.Attribute | ast.Subscript):
                return None
            if isinstance(node, ast.Name) and module.assigned(node) in (None, *path):
                holders.append((module.owner(node, node.id), node.id))
        return holders if all(self._is_local(scope) for scope, _ in holders) else None

    def _parameters(self, arguments: ast.arguments, default: ast.AST) -> list[Local]:
        owner = self._module.parent[arguments]
        assert isinstance(owner, Function | ast.Lambda)
        ordered = [*arguments.posonlyargs, *arguments.args, *arguments.kwonlyargs]
        defaults = [*arguments.defaults, *arguments.kw_defaults]
        pairs = zip(reversed(ordered), reversed(defaults), strict=False)
        return [(owner, parameter.arg) for parameter, each in pairs if each is default]

    def _is_local(self, scope: Scope) -> bool:
        inside = self._function in self._module.ancestors(scope)
        return inside and not isinstance(scope, ast.ClassDef)


def _only_tests(parent: ast.AST, value: ast.AST) -> bool:
    """Whether a node drops a value, having at most compared it or asked whether it is true."""
    match parent:
        case ast.BoolOp(ast.And(), values):
            return value is not values[-1]
        case ast.comprehension():
            return value in parent.ifs
    dropping = ast.Expr | ast.Compare | ast.UnaryOp
    return isinstance(parent, dropping) or getattr(parent, "test", None) is value
