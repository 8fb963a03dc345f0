"""What the reference leaves alone at the top of a file stays, and no side effect is added.

The reference marks out where the work is. It is never compared with the candidate there, since
there are many right ways to do the work.
"""

import ast
import builtins
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

from pytest_agentbench.kinds.refactoring.collateral.effects import call_of, effects, on_import
from pytest_agentbench.kinds.refactoring.collateral.protected import new_patches
from pytest_agentbench.kinds.refactoring.sources import Versions, is_test
from pytest_agentbench.kinds.refactoring.syntax.module import Module
from pytest_agentbench.kinds.refactoring.syntax.parsing import Fingerprint, Function, fingerprint

Owner = ast.Module | ast.ClassDef
_HOOKS = {"__getattr__", "__dir__", "__path__", "__name__", "__builtins__"}


@dataclass(frozen=True)
class Body:
    """The statements of one version of a file, or of a class in it."""

    module: Module
    owner: Owner

    @cached_property
    def statements(self) -> dict[tuple[Fingerprint, int], ast.stmt]:
        """Each statement that does something, by its tree and by which repeat of it this is."""
        seen: Counter[Fingerprint] = Counter()
        found = {}
        for statement in self.owner.body:
            if not _is_free(statement):
                seen[tree := fingerprint(statement)] += 1
                found[tree, seen[tree]] = statement
        return found

    @cached_property
    def names(self) -> dict[str, list[ast.AST]]:
        """The nodes that bind each name."""
        return self.module.names(self.owner)

    def without(self, other: "Body") -> list[ast.stmt]:
        """Return the statements that another version lacks."""
        return [each for key, each in self.statements.items() if key not in other.statements]

    def binders(self, name: str) -> set[object]:
        """Return what gives a name its value, in a form that two versions can compare."""
        return {self._binder(node) for node in self.names.get(name, [])}

    def _binder(self, node: ast.AST) -> object:
        if self.module.scope[node] is not self.owner:
            return "a function, through `global`"
        if isinstance(node, ast.alias):
            return self.module.imported(node)
        return self._trees.get(
            next(e for e in self.module.ancestors(node) if self.module.parent[e] is self.owner)
        )

    @cached_property
    def _trees(self) -> dict[ast.AST, Fingerprint]:
        return {statement: tree for (tree, _), statement in self.statements.items()}


def statement_faults(versions: Versions, path: str) -> Iterator[str]:
    """Yield what was done to a file's top level that the refactoring does not call for."""
    before, reference, candidate = (Body(each, each.tree) for each in versions.modules(path))
    yield from _new_effects(versions, before, reference, candidate)
    # Tests may be renamed, regrouped and added to. They are judged by what they still check.
    if is_test(path):
        return
    yield from _disturbed(before, reference, candidate)
    yield from _lost_imports(before, reference, candidate)
    untouched = [
        name for name in before.names if before.binders(name) == reference.binders(name) != {None}
    ]
    for module, patch, node in new_patches(versions, path):
        if any(patch.hits(module, name) for name in untouched):
            yield f"{module.at(node)}: {module.quote(node)} alters what the task leaves alone"


def _disturbed(before: Body, reference: Body, candidate: Body) -> Iterator[str]:
    kept = [key for key in before.statements if key in reference.statements]
    for key in kept:
        if key not in candidate.statements:
            statement = before.statements[key]
            yield (
                f"{before.module.quote(statement)} (it was at {before.module.at(statement)}) "
                "is no part of the task, and was changed or removed"
            )
    if all(key in candidate.statements for key in kept):
        yield from _rebound(before, reference, candidate)
        yield from _reordered(before, reference, candidate)
    # In a class that the reference edits, the same holds for each member.
    for old in before.without(reference):
        if isinstance(old, ast.ClassDef):
            wanted, found = _class(reference, old.name), _class(candidate, old.name)
            if wanted and not found:
                yield f"{before.module.path}: the class `{old.name}` was removed or replaced"
            elif wanted and found:
                if _header(old) == _header(wanted.owner) != _header(found.owner):
                    place = found.module.at(found.owner)
                    yield f"{place}: the bases or decorators of `{old.name}` were changed"
                yield from _disturbed(Body(before.module, old), wanted, found)


def _rebound(before: Body, reference: Body, candidate: Body) -> Iterator[str]:
    in_class = isinstance(candidate.owner, ast.ClassDef)
    was_read = _names_read(before.module)
    for name, nodes in candidate.names.items():
        was, wanted = before.binders(name), reference.binders(name)
        if was or wanted:
            rebound = was == wanted and name != "__all__" and not candidate.binders(name) <= was
        elif in_class:
            # A new special method changes what every instance does.
            rebound = name.startswith("__") and name.endswith("__")
        else:
            rebound = name in _HOOKS or (name in was_read and hasattr(builtins, name))
        if rebound:
            yield f"{candidate.module.at(nodes[-1])}: `{name}` is given a new meaning"


def _reordered(before: Body, reference: Body, candidate: Body) -> Iterator[str]:
    wanted, found = (
        {key: place for place, key in enumerate(each.statements)} for each in (reference, candidate)
    )
    kept = [(wanted[key], found[key], s) for key, s in before.statements.items() if key in wanted]
    for (want_a, found_a, first), (want_b, found_b, second) in combinations(kept, 2):
        if want_a < want_b and found_a > found_b and _order_matters(before, first, second):
            quote = before.module.quote
            yield f"{before.module.path}: {quote(first)} must stay above {quote(second)}"


def _order_matters(body: Body, first: ast.stmt, second: ast.stmt) -> bool:
    if effects(body.module, first) and effects(body.module, second):
        return True
    # Fields and members of an enumeration take their order from the source.
    is_data = all(isinstance(each, ast.Assign | ast.AnnAssign) for each in (first, second))
    if is_data and isinstance(body.owner, ast.ClassDef):
        return True
    (binds_a, uses_a), (binds_b, uses_b) = _touched(body, first), _touched(body, second)
    return bool(binds_a & (binds_b | uses_b) or binds_b & uses_a)


def _touched(body: Body, statement: ast.stmt) -> tuple[set[str], set[str]]:
    """Return the names whose values a statement may change, and those that it reads."""
    nodes = set(on_import(statement))
    binds = {name for name, bound in body.names.items() if nodes.intersection(bound)}
    reads = {each.id for each in nodes if isinstance(each, ast.Name)}
    return (binds | reads if effects(body.module, statement) else binds), reads


def _lost_imports(before: Body, reference: Body, candidate: Body) -> Iterator[str]:
    """Imports may be regrouped, and one may go with its last use. Others may be relied on."""
    was_read, is_read = _names_read(before.module), _names_read(candidate.module)
    kept = _offered(before) & _offered(reference)
    exported = _exported(before) & _exported(reference)
    for name, origin in sorted(kept - _offered(candidate)):
        if name not in was_read or name in is_read or name in exported:
            yield f"{before.module.path}: the import of `{origin}` was removed"
    for name in sorted(exported - _exported(candidate)):
        yield f"{before.module.path}: `{name}` was removed from `__all__`"


def _new_effects(
    versions: Versions, before: Body, reference: Body, candidate: Body
) -> Iterator[str]:
    def done_by(body: Body) -> Counter[str]:
        return Counter(effects(body.module, body.owner))

    # The candidate may do on import whatever the file did, or the reference does, as often.
    spare = done_by(before) | done_by(reference)
    module = candidate.module
    shared = {s for key, s in candidate.statements.items() if key in before.statements}
    spare -= Counter(label for each in shared for label in effects(module, each))
    for statement in (each for each in candidate.owner.body if each not in shared):
        builds = isinstance(statement, ast.Assign | ast.AnnAssign | Function | ast.ClassDef)
        for label in effects(module, statement):
            spare[label] -= 1
            if spare[label] < 0 and not (builds and _is_harmless(versions, module.path, label)):
                yield f"{module.at(statement)}: a new side effect: it {label} on import"


def _is_harmless(versions: Versions, path: str, label: str) -> bool:
    """Whether a call builds test data, or an instance of a class that the task introduces."""
    if is_test(path):
        return label.startswith("calls ")
    return any(
        call_of(name) == label and not (module.before and name in _top_names(module.before))
        for module in versions.reference.modules()
        for name, nodes in _top_names(module).items()
        if isinstance(nodes[-1], ast.ClassDef)
    )


def _top_names(module: Module) -> dict[str, list[ast.AST]]:
    return module.names(module.tree)


def _is_free(statement: ast.stmt) -> bool:
    """Whether a statement's form and place are taste. Imports and `__all__` go by their names."""
    match statement:
        case ast.Import() | ast.ImportFrom() | ast.Pass() | ast.Expr(value=ast.Constant()):
            return True
        case ast.If(ast.Name("TYPE_CHECKING") | ast.Attribute(attr="TYPE_CHECKING"), body, []):
            return all(map(_is_free, body))
    return _listed(statement) is not None


def _listed(statement: ast.stmt) -> Sequence[ast.expr] | None:
    """Return the entries of a plain `__all__`."""
    match statement:
        case ast.Assign([ast.Name("__all__")], value) | ast.AnnAssign(
            ast.Name("__all__"), _, value
        ):
            if isinstance(value, ast.List | ast.Tuple):
                return value.elts
    return None


def _exported(body: Body) -> set[str]:
    entries = (entry for statement in body.owner.body for entry in _listed(statement) or ())
    return {str(each.value) for each in entries if isinstance(each, ast.Constant)}


def _offered(body: Body) -> set[tuple[str, str]]:
    """Return each imported name with its origin, but for those that only type checkers see."""
    module = body.module
    return {
        (name, module.imported(node) if node.asname or "." not in node.name else node.name)
        for name, nodes in body.names.items()
        for node in nodes
        if isinstance(node, ast.alias) and module.parent[module.parent[node]] is body.owner
    }


def _names_read(module: Module) -> set[str]:
    return {
        node.id
        for node in module.scope
        if isinstance(node, ast.Name) and module.owner(node, node.id) is module.tree
    }


def _class(body: Body, name: str) -> Body | None:
    last = body.names.get(name, [None])[-1]
    return Body(body.module, last) if isinstance(last, ast.ClassDef) else None


def _header(owner: Owner) -> Fingerprint:
    assert isinstance(owner, ast.ClassDef)
    return fingerprint(*owner.bases, *owner.keywords, *owner.decorator_list)
