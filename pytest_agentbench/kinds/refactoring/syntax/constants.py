"""Literals, and conditions whose outcome is fixed in the source."""

import ast
import operator
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from pytest_agentbench.kinds.refactoring.syntax.module import Module
from pytest_agentbench.kinds.refactoring.syntax.parsing import is_docstring

_UNKNOWN: Any = object()
_FALSE_IF_EMPTY = {"bool", "len", "range", "list", "tuple", "set", "dict", "any", "sum"}
_OPERATORS: dict[type[ast.AST], Callable[[Any, Any], Any]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Is: lambda left, right: type(left) is type(right) and left == right,
    ast.IsNot: lambda left, right: type(left) is not type(right) or left != right,
    ast.In: lambda left, right: left in right,
    ast.NotIn: lambda left, right: left not in right,
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.BitAnd: operator.and_,
    ast.BitOr: operator.or_,
    ast.BitXor: operator.xor,
    ast.RShift: operator.rshift,
}


def is_literal(node: ast.AST | None, value: object) -> bool:
    """Whether a node spells this value with this type. JSON has no tuple, so a list is either."""
    if isinstance(value, list):
        return (
            isinstance(node, ast.List | ast.Tuple)
            and len(node.elts) == len(value)
            and all(map(is_literal, node.elts, value))
        )
    if isinstance(value, dict):
        if not isinstance(node, ast.Dict):
            return False
        given = dict(zip(map(_scalar, node.keys), node.values, strict=True))
        return given.keys() == value.keys() and all(is_literal(given[k], value[k]) for k in value)
    found = _scalar(node)
    return type(found) is type(value) and found == value


def literals(module: Module, nodes: Iterable[ast.AST], value: object) -> Iterator[ast.AST]:
    """Yield the nodes that spell a value. `-1` holds no 1, and a docstring is no literal."""
    for node in nodes:
        if is_literal(node, value):
            parent = module.parent[node]
            if _scalar(parent) is _UNKNOWN and not is_docstring(parent):
                yield node


def is_main_guard(node: ast.AST) -> bool:
    """Whether this is `if __name__ == "__main__":`, which an import does not enter."""
    match node:
        case ast.If(test=ast.Compare(ast.Name("__name__"), [ast.Eq()], [ast.Constant("__main__")])):
            return True
    return False


def truth(module: Module, test: ast.expr) -> bool | None:
    """Return what a condition always comes to, or None if that depends on the run."""
    match test:
        case ast.UnaryOp(op=ast.Not()):
            inner = truth(module, test.operand)
            return None if inner is None else not inner
        case ast.BoolOp():
            decisive = isinstance(test.op, ast.Or)
            parts = [truth(module, part) for part in test.values]
            return decisive if decisive in parts else None if None in parts else not decisive
        case ast.List() | ast.Tuple() | ast.Set():
            unpacks = any(isinstance(each, ast.Starred) for each in test.elts)
            return None if unpacks else bool(test.elts)
        case ast.Dict():
            return None if None in test.keys else bool(test.keys)
        case ast.Lambda() | ast.GeneratorExp():
            return True
        case ast.NamedExpr():
            return truth(module, test.value)
        case ast.IfExp():
            branches = {True: [test.body], False: [test.orelse], None: [test.body, test.orelse]}
            outcomes = {truth(module, each) for each in branches[truth(module, test.test)]}
            return outcomes.pop() if len(outcomes) == 1 else None
        case ast.Call(ast.Name("range"), [_, _, *_] as args):
            bounds = [_value(module, each) for each in args]
            if len(bounds) <= 3 and all(isinstance(n, int) for n in bounds) and 0 not in bounds[2:]:
                return bool(range(*bounds))
        case ast.Call(ast.Name(name)) if name in _FALSE_IF_EMPTY:
            if len(test.args) <= 1 and not test.keywords:
                inner = truth(module, test.args[0]) if test.args else False
                # A generator is true, and yet a list of it may be empty.
                return None if inner else inner
        case ast.Name() | ast.Attribute() if module.origin(test) == "typing.TYPE_CHECKING":
            return False
        case ast.Name("__name__" | "__file__"):
            return True
    value = _value(module, test)
    return None if value is _UNKNOWN else bool(value)


def _scalar(node: ast.AST | None) -> Any:
    match node:
        case ast.Constant() | ast.MatchSingleton():
            return node.value
        case ast.UnaryOp(ast.USub() | ast.UAdd(), ast.Constant(int() | float() as number)):
            return -number if isinstance(node.op, ast.USub) else +number
    return _UNKNOWN


def _value(module: Module, node: ast.expr) -> Any:
    match node:
        case ast.Name():
            return _flag(module, node)
        case ast.Tuple() | ast.List():
            items = [_value(module, each) for each in node.elts]
            return _UNKNOWN if _UNKNOWN in items else items
        case ast.JoinedStr():
            texts = [_scalar(each) for each in node.values]
            return _UNKNOWN if _UNKNOWN in texts else "".join(texts)
        case ast.UnaryOp(op=ast.Not()):
            return _UNKNOWN if (outcome := truth(module, node)) is None else outcome
        case ast.BoolOp():
            for operand in node.values:
                last = _value(module, operand)
                if last is _UNKNOWN or bool(last) is isinstance(node.op, ast.Or):
                    break
            return last
        case ast.Call(ast.Name("len"), [sized]):
            content = _value(module, sized)
            return len(content) if isinstance(content, str | bytes | list) else _UNKNOWN
        case ast.BinOp():
            sides = [_value(module, node.left), _value(module, node.right)]
            # Small numbers only: the candidate must not make us compute.
            if all(isinstance(side, int | float) and abs(side) < 2**64 for side in sides):
                return _applied(node.op, *sides)
        case ast.Compare():
            sides = [_value(module, side) for side in (node.left, *node.comparators)]
            links = list(map(_applied, node.ops, sides, sides[1:]))
            return False if False in links else _UNKNOWN if _UNKNOWN in links else True
    return _scalar(node)


def _applied(op: ast.AST, left: Any, right: Any) -> Any:
    if left is _UNKNOWN or right is _UNKNOWN or type(op) not in _OPERATORS:
        return _UNKNOWN
    try:
        return _OPERATORS[type(op)](left, right)
    except (TypeError, ValueError, ArithmeticError):
        return _UNKNOWN


def _flag(module: Module, name: ast.Name) -> Any:
    """Return the value of a name that is only ever given one literal."""
    if name.id == "__debug__":
        return True
    scope = module.owner(name, name.id)
    bound = module.names(scope).get(name.id, [])
    # A switch that the module already had, such as DEBUG, is there to be set from outside.
    before = module.before
    is_switch = scope is module.tree and before and name.id in before.names(before.tree)
    return _UNKNOWN if len(bound) != 1 or is_switch else _scalar(module.assigned(bound[0]))
