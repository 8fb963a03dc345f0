"""What a scenario hands to an arm's memory."""

import json
from collections.abc import Mapping
from typing import cast

from pydantic import JsonValue

from pytest_agentbench.kinds.retention.case import PLANNED_MEMORY, Scenario
from pytest_agentbench.values.memory import Entry, Seed


def seed_of(case: Scenario) -> Seed:
    """Return all pre-seeded memory in a form for any tool, and one tool's fields as they came."""
    planned = cast("list[dict[str, JsonValue]]", (case.jumbo_plan or {}).get(PLANNED_MEMORY, []))
    extras = {
        "jumboPlan": case.jumbo_plan,
        "expectedJumboMemoryCaptures": case.expected_jumbo_memory_captures,
    }
    return Seed(
        entries=(*case.pre_seeded_memory, *map(_entry, planned)),
        extras={name: cast("JsonValue", each) for name, each in extras.items() if each is not None},
    )


def _entry(planned: Mapping[str, JsonValue]) -> Entry:
    fields = {
        key: value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        for key, value in planned.items()
    }
    kind = fields.pop("kind", "note")
    title = fields.pop("title", "") or fields.pop("name", "")
    # The keys stay, or a rejected alternative would read as the decision.
    text = "\n".join(f"{key}: {value}" for key, value in fields.items())
    return Entry(kind=kind, title=title, text=text or title)
