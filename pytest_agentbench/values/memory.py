"""Memory: a tool that carries something from one session of a trial to the next."""

from pydantic import JsonValue

from pytest_agentbench.values.value import Value


class Entry(Value):
    """One thing that memory holds before the first session."""

    kind: str = "note"
    """What sort of thing it is, such as `decision` or `invariant`."""
    title: str = ""
    text: str


class Seed(Value):
    """What a case hands to a memory tool. An arm with no memory never sees it."""

    entries: tuple[Entry, ...] = ()
    """Pre-seeded memory, in a form that any tool can take."""
    extras: dict[str, JsonValue] = {}
    """Fields meant for one tool, kept whole under the names that the case gave them."""
