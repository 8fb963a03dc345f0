"""Loading cases, each with the experiment that it belongs to."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pytest_agentbench.experiments.builtin import DEFAULT_KIND
from pytest_agentbench.experiments.experiment import Experiment
from pytest_agentbench.experiments.layout import CASE_FILES, EXPERIMENT_FILE, Layout
from pytest_agentbench.experiments.registry import Registry
from pytest_agentbench.experiments.settings import ExperimentSettings
from pytest_agentbench.kinds.protocol import Kind
from pytest_agentbench.values.case import Case
from pytest_agentbench.values.errors import BadInput
from pytest_agentbench.values.loading import read_table, validated


class Catalog:
    """A project's experiments and cases, each read once and only when it is asked for."""

    def __init__(self, layout: Layout, registry: Registry) -> None:
        self.layout = layout
        self.registry = registry
        self._settings: dict[Path, ExperimentSettings] = {}
        self._experiments: dict[str, Experiment] = {}
        self._cases: dict[Path, tuple[Experiment, Case]] = {}
        self._ids: dict[tuple[str, str], Path] = {}

    def is_wanted(self, case_file: Path) -> bool:
        """Whether a case is to be collected: one of an explicit experiment only by its path."""
        file = self.layout.experiment_file(case_file.parent)
        if file is None or not self._settings_in(file).explicit:
            return True
        return any(path.is_relative_to(file.parent) for path in self.layout.given)

    def load(self, file: Path) -> tuple[Experiment, Case]:
        """Return the case in a file, and its experiment."""
        if file not in self._cases:
            self._cases[file] = self._load(file)
        return self._cases[file]

    def cases_of(self, experiment: Experiment) -> list[Case]:
        """Return all the cases of an experiment, selected or not."""
        own = self.layout.experiment_file(experiment.folder)
        files = self.layout.case_files(experiment.folder)
        loaded = (self.load(f) for f in files if self.layout.experiment_file(f.parent) == own)
        return [case for owner, case in loaded if owner is experiment]

    def _load(self, file: Path) -> tuple[Experiment, Case]:
        if all((file.parent / name).exists() for name in CASE_FILES):
            raise BadInput(f"{file.parent}: has both {' and '.join(CASE_FILES)}. Keep one.")
        fields = read_table(file)
        fields.pop("$schema", None)
        if "file" in fields:
            raise BadInput(f"{file}: file: unknown key.")
        experiment = self._experiment_of(file, fields)
        within = file.parent.relative_to(experiment.folder).as_posix()
        defaults = {"id": file.parent.name if within == "." else within}
        given = {**defaults, **fields, "kind": experiment.kind.name, "file": file}
        case: Case = validated(experiment.kind.case_model, given, file)
        experiment.kind.validate(case)
        twin = self._ids.setdefault((experiment.name, case.id), file)
        if twin != file:
            raise BadInput(f"{file}: id: {case.id!r} is also the id of {twin}. Change one.")
        return experiment, case

    def _experiment_of(self, case_file: Path, fields: Mapping[str, Any]) -> Experiment:
        file = self.layout.experiment_file(case_file.parent)
        settings = self._settings_in(file) if file else ExperimentSettings()
        kind = self._kind_of(fields, case_file, settings.kind, file)
        if file:
            folder = file.parent
            within = folder.relative_to(self.layout.root_of(folder)).as_posix()
            name = settings.name or (folder.name if within == "." else within)
        else:
            folder = self.layout.root_of(case_file.parent)
            taken = (folder / kind.name / EXPERIMENT_FILE).exists()
            name = f"{folder.name}/{kind.name}" if taken else kind.name
        if name not in self._experiments:
            where = str(file or folder)
            self._experiments[name] = Experiment(
                name, folder, self.layout.project, kind, settings, where
            )
        experiment = self._experiments[name]
        if experiment.folder != folder:
            raise BadInput(
                f"{folder} and {experiment.folder} are both the experiment {name!r}. "
                f"Give one a `name` in its {EXPERIMENT_FILE}."
            )
        if kind.name != (expected := settings.kind or experiment.kind.name):
            raise BadInput(
                f"{case_file}: kind: this case is {kind.name!r} and its experiment "
                f"({experiment.where}) is {expected!r}. An experiment has one kind."
            )
        return experiment

    def _kind_of(
        self, fields: Mapping[str, Any], case_file: Path, declared: str | None, file: Path | None
    ) -> Kind[Any]:
        if "kind" in fields:
            return self.registry.kind(str(fields["kind"]), f"{case_file}: kind")
        if declared:
            return self.registry.kind(declared, f"{file}: kind")
        kinds = self.registry.kinds
        return next((k for k in kinds.values() if k.recognises(fields)), kinds[DEFAULT_KIND])

    def _settings_in(self, file: Path) -> ExperimentSettings:
        if file not in self._settings:
            self._settings[file] = validated(ExperimentSettings, read_table(file), file)
        return self._settings[file]
