"""Taking steps with the real rope. This is the only module that imports it."""

import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import fields
from pathlib import Path
from typing import Any, assert_never

from rope.base.fscommands import FileSystemCommands
from rope.base.prefs import Prefs
from rope.base.project import Project
from rope.refactor import change_signature, extract, inline, move, rename, usefunction

from pytest_agentbench.agents.rope import steps
from pytest_agentbench.agents.rope.places import Misaimed, Span, locate, require_file


class Refusal(Exception):
    """rope would not or could not take a step. That is rope's own failure."""


@contextmanager
def opened(workspace: Path) -> Iterator[Any]:
    """Yield the workspace as a rope project that leaves nothing of its own there."""
    # Every preference is given, since rope would fill the gaps from the user's own settings.
    defaults = Prefs()
    prefs = {each.name: getattr(defaults, each.name) for each in fields(defaults)}
    del prefs["callbacks"]  # Not a preference, but how the project hears of them.
    # rope warns of its own deprecations, which under `-W error` would count as its failures.
    with warnings.catch_warnings(action="ignore"):
        # Left to choose, rope would run git outside the sandbox whenever it moved a file.
        project = Project(str(workspace), FileSystemCommands(), ropefolder=None, **prefs)
        with closing(project):
            yield project


def take(step: steps.RopeStep, project: Any) -> str:
    """Take one step and return rope's account of it, or raise `Misaimed` or `Refusal`."""
    require_file(Path(project.address), step.file)
    if isinstance(step, steps.Move):
        require_file(Path(project.address), step.to_file)
    file = project.get_file(step.file)
    try:
        span = locate(step, file.read())
    except SyntaxError as error:
        raise Refusal(f"{step.file} does not parse: {error}") from None
    try:
        changes = _changes(step, project, file, span)
        account: str = changes.get_description()
        project.do(changes)
    except (Misaimed, OSError):
        raise
    except Exception as error:
        # A crash counts as a refusal: leaving it out of the rate would flatter rope.
        raise Refusal(f"{type(error).__name__}: {error}") from error
    return account


def _changes(step: steps.RopeStep, project: Any, file: Any, span: Span) -> Any:
    match step:
        case steps.Rename():
            return rename.Rename(project, file, span.start).get_changes(
                step.to, in_hierarchy=True, unsure=lambda _: step.unsure, docs=step.docs
            )
        case steps.Inline():
            return inline.create_inline(project, file, span.start).get_changes()
        case steps.InlineUse():
            use = inline.create_inline(project, file, span.end - 1)
            return use.get_changes(remove=False, only_current=True)
        case steps.Extract():
            is_code = step.do in ("extract_function", "extract_method")
            extraction = extract.ExtractMethod if is_code else extract.ExtractVariable
            at_top = step.do in ("extract_function", "extract_constant")
            return extraction(project, file, *span).get_changes(
                step.to, similar=step.similar, global_=at_top
            )
        case steps.ReorderParameters():
            return _reordered(step, change_signature.ChangeSignature(project, file, span.start))
        case steps.UseFunction():
            return usefunction.UseFunction(project, file, span.start).get_changes()
        case steps.Move():
            destination = project.get_file(step.to_file)
            return move.MoveGlobal(project, file, span.start).get_changes(destination)
        case _:
            assert_never(step)


def _reordered(step: steps.ReorderParameters, signature: Any) -> Any:
    present = [name for name, _default in signature.get_args()]
    if sorted(present) != sorted(step.params):
        raise Misaimed(f"`params` must list exactly those of {step.name}: {', '.join(present)}")
    order = change_signature.ArgumentReorderer([present.index(name) for name in step.params])
    return signature.get_changes([order], in_hierarchy=True)
