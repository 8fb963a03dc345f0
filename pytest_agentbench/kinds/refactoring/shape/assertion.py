"""What every shape assertion is."""

import ast
from abc import abstractmethod
from typing import Annotated

from pydantic import AfterValidator

from pytest_agentbench.kinds.refactoring.syntax.definitions import bindings, definition
from pytest_agentbench.kinds.refactoring.syntax.module import Module
from pytest_agentbench.kinds.refactoring.syntax.parsing import Function
from pytest_agentbench.values.case import RelativePath
from pytest_agentbench.values.value import Value


def _dotted(name: str) -> str:
    if not all(part.isidentifier() for part in name.split(".")):
        raise ValueError(f"{name!r} must be a Python name, such as `total` or `Cart.total`")
    return name


Name = Annotated[str, AfterValidator(_dotted)]
"""`name` or `Class.method`. Anything else could never match, so a negative could never fail."""


class Unmet(Exception):
    """An assertion does not hold. The message says what was found instead."""


class Assertion(Value):
    """One fact about the form of one file."""

    in_file: RelativePath

    @abstractmethod
    def check(self, module: Module) -> None:
        """Raise `Unmet` unless it holds."""


def defined(module: Module, name: str) -> ast.AST:
    """Return the binding of a name that is in force."""
    if found := definition(module, name):
        return found
    if bindings(module, name):
        raise Unmet(f"the definition of `{name}` is dead code, or is replaced")
    raise Unmet(f"`{name}` is not defined")


def function(module: Module, name: str) -> Function:
    """Return the function that a name stands for."""
    found = defined(module, name)
    if not isinstance(found, Function):
        raise Unmet(f"`{name}` is not a function: {module.at(found)} has {module.quote(found)}")
    return found


def region(module: Module, inside: str | None) -> ast.AST:
    """Return the function of this name, or with None the whole file."""
    return function(module, inside) if inside else module.tree
