"""The state of each thing that a result depends on, for plans, resumes and seals to compare."""

import json
import sys
from collections.abc import Iterable, Mapping

from pytest_agentbench.experiments.arms import ResolvedArm, resolve_arm
from pytest_agentbench.experiments.catalog import Catalog
from pytest_agentbench.experiments.experiment import Experiment
from pytest_agentbench.store.freeze import case_tree
from pytest_agentbench.values.case import Case
from pytest_agentbench.values.text import printable
from pytest_agentbench.values.value import digest_of
from pytest_agentbench.workspaces.trees import read_tree

MAX_FILES_NAMED = 100
"""A case with more files is fingerprinted by its top-level entries, to keep `run.json` small."""


def case_inputs(case: Case) -> dict[str, str]:
    """Return a digest for each file of a case."""
    tree = dict(case_tree(case.folder))
    # Cases may share a folder, such as before/, through a link.
    for name in [name for name in tree if "/" not in name and (case.folder / name).is_dir()]:
        tree |= {f"{name}/{path}": entry for path, entry in read_tree(case.folder / name).items()}
    groups: dict[str, list[tuple[str, str, str]]] = {}
    for path, entry in sorted(tree.items()):
        name = path if len(tree) <= MAX_FILES_NAMED else "".join(path.partition("/")[:2])
        groups.setdefault(name, []).append((path, entry.type, entry.digest))
    return {printable(f"case {case.id}: {name}"): digest_of(rows) for name, rows in groups.items()}


def arm_inputs(resolved: ResolvedArm) -> dict[str, str]:
    """Return each setting of an arm that can change what an agent does, and what it read."""
    settings = resolved.settings.model_dump(
        mode="json", exclude_defaults=True, exclude={"extends", "retries"}
    )
    if resolved.arm.model:
        settings["model"] = resolved.arm.model
    inputs = {}
    for key, value in settings.items():
        text = value if isinstance(value, str) else json.dumps(value, sort_keys=True)
        may_be_secret = key in ("env", "mcp_servers", "base_url", "command", "setup", "memory")
        inputs[f"arm {resolved.arm.name}: {key}"] = digest_of(text) if may_be_secret else text
    return inputs | resolved.contents


def experiment_inputs(experiment: Experiment) -> dict[str, str]:
    """Return the grader's version, the kind's prompts and the design."""
    design = experiment.settings.design.model_dump(mode="json", exclude_defaults=True)
    return {
        "grader": f"{experiment.kind.name} {experiment.grader}",
        **{f"prompt {each.name}": each.digest for each in experiment.templates.values()},
        **{f"design: {key}": json.dumps(value, sort_keys=True) for key, value in design.items()},
    }


def sealed_inputs(experiment: Experiment, catalog: Catalog) -> dict[str, str]:
    """Return all that a seal covers: every case and every listed arm, selected or not."""
    cases = catalog.cases_of(experiment)
    arms = [
        resolve_arm(experiment, c, n, catalog.registry) for c in cases for n in experiment.listed
    ]
    # A resume only notes that these changed, so that a crash can be mended. A seal holds them.
    own = {
        path for arm in arms for path in arm.programs if path.is_relative_to(catalog.layout.project)
    }
    programs = (path for path in own if not path.is_relative_to(sys.prefix))
    settings = experiment.settings
    return united(
        [
            experiment_inputs(experiment),
            {"runs": str(settings.runs), "baseline": settings.baseline or "none"},
            {f"program {catalog.layout.shown(p)}": digest_of(p.read_bytes()) for p in programs},
            *map(case_inputs, cases),
            *map(arm_inputs, arms),
        ]
    )


def united(parts: Iterable[Mapping[str, str]]) -> dict[str, str]:
    """Return several sets of inputs as one, in order of name."""
    return dict(sorted(item for part in parts for item in part.items()))
