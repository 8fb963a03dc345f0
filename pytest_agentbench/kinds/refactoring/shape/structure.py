"""Assertions on how a function's statements are arranged."""

import ast
from typing import Literal

from pydantic import NonNegativeInt, PositiveInt

from pytest_agentbench.kinds.refactoring.shape.assertion import Assertion, Name, Unmet, function
from pytest_agentbench.kinds.refactoring.syntax.constants import truth
from pytest_agentbench.kinds.refactoring.syntax.module import Module
from pytest_agentbench.kinds.refactoring.syntax.parsing import is_docstring


class StartsWithGuard(Assertion):
    """The first statement is an `if` without `else` that only returns or raises."""

    kind: Literal["starts_with_guard"]
    inside: Name

    def check(self, module: Module) -> None:
        body = function(module, self.inside).body
        branch = next((each for each in body if not is_docstring(each)), body[0])
        while True:
            place = f"{module.at(branch)} in `{self.inside}`"
            if not isinstance(branch, ast.If):
                raise Unmet(f"the first statement, at {place}, is not an `if`")
            if not all(isinstance(each, ast.Return | ast.Raise) for each in branch.body):
                raise Unmet(f"the `if` at {place} does more than return or raise")
            if truth(module, branch.test) is not None:
                raise Unmet(f"the `if` at {place} guards nothing: its test is constant")
            if not branch.orelse:
                return
            if not module.is_elif(branch := branch.orelse[0]):
                raise Unmet(f"the `if` at {place} has an `else`")


class MaxIfDepth(Assertion):
    """`if` statements nest at most `n` deep. A flat chain of `elif` is 1."""

    kind: Literal["max_if_depth"]
    inside: Name
    n: NonNegativeInt

    def check(self, module: Module) -> None:
        pending: list[tuple[ast.AST, int]] = [(function(module, self.inside), 0)]
        while pending:
            node, depth = pending.pop()
            depth += isinstance(node, ast.If) and not module.is_elif(node)
            if depth > self.n:
                place = f"{module.at(node)} in `{self.inside}`"
                raise Unmet(f"the `if` at {place} is {depth} deep; the limit is {self.n}")
            pending += ((child, depth) for child in ast.iter_child_nodes(node))


class MaxStatements(Assertion):
    """The function has at most `n` statements at any depth, docstrings aside."""

    kind: Literal["max_statements"]
    inside: Name
    n: PositiveInt

    def check(self, module: Module) -> None:
        nodes = (node for each in function(module, self.inside).body for node in ast.walk(each))
        found = sum(isinstance(node, ast.stmt) and not is_docstring(node) for node in nodes)
        if found > self.n:
            raise Unmet(f"`{self.inside}` has {found} statements; the limit is {self.n}")
