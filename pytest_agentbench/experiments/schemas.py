"""JSON Schemas of `experiment.toml` and of case files, made from the models that read them."""

from collections.abc import Iterable
from typing import Any

from pydantic.json_schema import models_json_schema

from pytest_agentbench.experiments.settings import ExperimentSettings
from pytest_agentbench.kinds.protocol import Kind

DIALECT = "https://json-schema.org/draft/2020-12/schema"


def experiment_schema() -> dict[str, Any]:
    """Return the schema of `experiment.toml`."""
    return {
        "$schema": DIALECT,
        **ExperimentSettings.model_json_schema(),
        "title": "experiment.toml",
    }


def case_schema(kinds: Iterable[Kind[Any]]) -> dict[str, Any]:
    """Return the schema of a case file of any of these kinds."""
    by_model = {kind.case_model: kind for kind in kinds}
    references, whole = models_json_schema([(model, "validation") for model in by_model])
    for (model, _), reference in references.items():
        own = whole["$defs"][reference["$ref"].rpartition("/")[2]]
        # The loader fills these in, so a file need not, and for `file` may not, have them.
        filled = {"id", "kind", "file", *by_model[model].case_model.may_be_left_out}
        own["required"] = [name for name in own.get("required", ()) if name not in filled]
        del own["properties"]["file"]
        own["properties"]["kind"]["const"] = by_model[model].name
        own["properties"]["$schema"] = {"type": "string"}
    return {"$schema": DIALECT, "title": "A case file", "anyOf": list(references.values()), **whole}
