"""Telling code that can run from code that is only there to be seen."""

import ast
from collections import defaultdict
from collections.abc import Iterator, Sequence

from pytest_agentbench.kinds.refactoring.syntax.constants import is_main_guard, truth
from pytest_agentbench.kinds.refactoring.syntax.lambdas import Lambdas
from pytest_agentbench.kinds.refactoring.syntax.module import Module, Scope, last_part
from pytest_agentbench.kinds.refactoring.syntax.parsing import Definition, Function

_EXITS = {"sys.exit", "os._exit", "os.abort", "builtins.exit", "builtins.quit"}
_SWALLOWERS = ("suppress", "ignor", "raises")
_ACTIONS = ast.Call | ast.Await | ast.Yield | ast.YieldFrom | ast.NamedExpr


def live(module: Module, function: Function) -> list[ast.AST]:
    """Return the nodes of a function that can run and matter, with its defaults and decorators.

    A nested definition, or a value put in a local name, counts once live code reads that name.
    A lambda's body counts once live code has put the lambda where it may be called.
    """
    found: list[ast.AST] = []
    pending: list[ast.AST] = list(_runnable_children(module, function))
    waiting: dict[tuple[Scope, str], list[ast.AST]] = defaultdict(list)
    read: set[tuple[Scope, str]] = set()
    reads_all = any(isinstance(n, ast.Name) and n.id == "locals" for n in ast.walk(function))
    lambdas = Lambdas(module, function, all_escape=reads_all)
    while pending:
        node = pending.pop()
        if isinstance(node, ast.Expr) and _is_idle(module, node):
            continue
        local = None if reads_all else _only_binds(module, node)
        if local and local not in read:
            waiting[local].append(node)
            continue
        found.append(node)
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
            key = (module.owner(node, node.id), node.id)
            read.add(key)
            pending += waiting.pop(key, [])
        pending += (each.body for each in lambdas.released_by(node))
        pending += [node.args] if isinstance(node, ast.Lambda) else _runnable_children(module, node)
    return found


def executed(module: Module, scope: ast.Module | Definition) -> set[ast.AST]:
    """Return the nodes that can run when a scope's own body does, as on import."""
    found: set[ast.AST] = set()
    pending: list[ast.AST] = list(_until_exit(module, scope.body))
    while pending:
        found.add(node := pending.pop())
        if not isinstance(node, Definition | ast.Lambda) and not is_main_guard(node):
            pending += _runnable_children(module, node)
    return found


def _only_binds(module: Module, node: ast.AST) -> tuple[Scope, str] | None:
    """Return the local name that a statement binds, if it does nothing else."""
    match node:
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef() if not node.decorator_list:
            name = node.name
        case ast.Assign(targets=[ast.Name(name)]) | ast.AnnAssign(target=ast.Name(name)):
            if not _is_idle(module, node):
                return None
        case _:
            return None
    scope = module.scope[node]
    return (scope, name) if isinstance(scope, Function) and name in module.names(scope) else None


def _is_idle(module: Module, statement: ast.stmt) -> bool:
    """Whether a statement only computes a value. Under `try`, raising may be its purpose."""
    tried = isinstance(parent := module.parent[statement], ast.Try) and statement in parent.body
    pending: list[ast.AST] = [statement]
    while pending:
        node = pending.pop()
        if isinstance(node, _ACTIONS):
            return False
        if tried and isinstance(node, ast.Subscript | ast.Attribute | ast.BinOp):
            return False
        if not isinstance(node, ast.Lambda | ast.GeneratorExp):
            pending += ast.iter_child_nodes(node)
    return True


def _runnable_children(module: Module, node: ast.AST) -> Iterator[ast.AST]:
    dead = _dead_fields(module, node)
    for field, value in ast.iter_fields(node):
        if field in dead or field in ("annotation", "returns"):
            continue
        if isinstance(value, ast.AST):
            yield value
        elif isinstance(node, ast.BoolOp):
            for operand in node.values:
                yield operand
                if truth(module, operand) is isinstance(node.op, ast.Or):
                    break
        elif isinstance(value, list):
            yield from _until_exit(module, [each for each in value if isinstance(each, ast.AST)])


def _dead_fields(module: Module, node: ast.AST) -> Sequence[str]:
    match node:
        case ast.If() if is_main_guard(node):
            return ["body"]
        case ast.If() | ast.IfExp() | ast.While():
            return {True: ["orelse"], False: ["body"], None: []}[truth(module, node.test)]
        case ast.For() | ast.AsyncFor() if truth(module, node.iter) is False:
            return ["body"]
        case ast.match_case(guard=ast.expr() as guard) if truth(module, guard) is False:
            return ["body"]
        case ast.match_case(ast.MatchValue(value)) if _never_equal(module, node, value):
            return ["body"]
        case ast.Assert() if truth(module, node.test):
            return ["msg"]
        case ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
            tests = [test for loop in node.generators for test in (loop.iter, *loop.ifs)]
            if any(truth(module, test) is False for test in tests):
                return ["elt", "key", "value"]
        case ast.Try() | ast.TryStar():
            handlers = ["handlers"] if all(map(_cannot_raise, node.body)) else []
            return [*handlers, "orelse"] if _leaves(module, node.body) else handlers
    return []


def _never_equal(module: Module, case: ast.AST, value: ast.expr) -> bool:
    statement = module.parent[case]
    assert isinstance(statement, ast.Match)
    return truth(module, ast.Compare(statement.subject, [ast.Eq()], [value])) is False


def _cannot_raise(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.Expr | ast.Return):
        return statement.value is None or isinstance(statement.value, ast.Constant)
    return isinstance(statement, ast.Pass)


def _until_exit(module: Module, block: Sequence[ast.AST]) -> Iterator[ast.AST]:
    for node in block:
        yield node
        if _always_leaves(module, node):
            return


def _leaves(module: Module, block: Sequence[ast.stmt]) -> bool:
    for statement in block:  # noqa: SIM110  # `any` would add a frame to each level of nesting.
        if _always_leaves(module, statement):
            return True
    return False


def _always_leaves(module: Module, node: ast.AST) -> bool:
    """Whether the statement after this one is never reached."""
    match node:
        case ast.Return() | ast.Raise() | ast.Continue() | ast.Break():
            return True
        case ast.Assert():
            return truth(module, node.test) is False
        case ast.Expr(value=ast.Call(func=callee)):
            return module.origin(callee) in _EXITS
        case ast.If():
            test = truth(module, node.test)
            return (test is False or _leaves(module, node.body)) and (
                test is True or _leaves(module, node.orelse)
            )
        case ast.While() | ast.For() | ast.AsyncFor():
            endless = isinstance(node, ast.While) and truth(module, node.test) is True
            return not _breaks(node.body) and (endless or _leaves(module, node.orelse))
        case ast.With() | ast.AsyncWith():
            return not _may_swallow(module, node) and _leaves(module, node.body)
        case ast.Try() | ast.TryStar():
            return _leaves(module, node.finalbody) or (
                _leaves(module, [*node.body, *node.orelse])
                and all(_leaves(module, handler.body) for handler in node.handlers)
            )
        case ast.Match(cases=[*_, ast.match_case(ast.MatchAs(pattern=None), None)]):
            return all(_leaves(module, case.body) for case in node.cases)
    return False


def _breaks(body: Sequence[ast.stmt]) -> bool:
    pending: list[ast.AST] = list(body)
    while pending:
        node = pending.pop()
        if isinstance(node, ast.Break):
            return True
        inner_loop = isinstance(node, ast.While | ast.For | ast.AsyncFor)
        pending += node.orelse if inner_loop else ast.iter_child_nodes(node)  # type: ignore[attr-defined]
    return False


def _may_swallow(module: Module, node: ast.With | ast.AsyncWith) -> bool:
    """Whether a context manager is named like one that ends an exception."""
    managers = [getattr(item.context_expr, "func", item.context_expr) for item in node.items]
    names = [last_part(module.origin(each)).lower() for each in managers]
    return any(word in name for name in names for word in _SWALLOWERS)
