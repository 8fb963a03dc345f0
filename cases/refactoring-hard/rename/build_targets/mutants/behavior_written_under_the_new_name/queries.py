"""Answers for the command line."""

from dataclasses import replace
from fnmatch import fnmatchcase
from operator import attrgetter

from targets import Target


def kind(target):
    match target:
        case Target(sources=(), needs=()):
            return "task"
        case Target(sources=()):
            return "link"
        case _:
            return "compile"


def readers(targets, pattern):
    """The names of the targets that list a file like this."""
    return [
        name
        for name, target in targets.items()
        if any(fnmatchcase(path, pattern) for path in target.sources)
    ]


def unused(targets, sources):
    """The source files that no target lists."""
    inputs = set().union(*map(attrgetter("sources"), targets.values()))
    return [path for path in sources if path not in inputs]


def without(target, pattern):
    inputs = tuple(path for path in target.sources if not fnmatchcase(path, pattern))
    return replace(target, sources=inputs)


def add_files(target, sources):
    """The target with these files too, each listed once."""
    inputs = list(target.sources)
    for path in sources:
        if path not in inputs:
            inputs.append(path)
    return replace(target, sources=tuple(inputs))


def needed_by(targets, name):
    """The targets that need this one directly."""
    return [target.name for target in targets.values() if name in target.needs]


def summary(target):
    return "{0.name} ({1}), inputs: {0.sources}".format(target, kind(target))
