"""The fields of a drift case: one package, two versions, and what is known to break between."""

import re
from collections import Counter
from datetime import date
from typing import Annotated, Literal, Self

from pydantic import AliasChoices, Field, model_validator

from pytest_agentbench.kinds.drift.provenance import DocsSource, Eligibility
from pytest_agentbench.values.case import Case, RelativePath
from pytest_agentbench.values.value import Value

Side = Literal["old", "new"]
Runtime = Literal["pure", "http", "db"]
Category = Literal["MISSING", "AMBIGUOUS", "INCORRECT", "CONFIG", "ENVIRONMENT", "UNKNOWN"]

Text = Annotated[str, Field(pattern=r"\S")]
Name = Annotated[str, Field(pattern=r"^(@\w[\w.-]*/)?\w[\w.-]*$", max_length=214)]
Version = Annotated[str, Field(pattern=r"^\d[\w.!+-]*$", max_length=100)]

_EXACT_IN_NPM = re.compile(r"\d+\.\d+\.\d+([-+].+)?")


class Release(Value):
    """One side of the comparison."""

    version: Version
    """The exact version."""
    peers: dict[Name, Version] = {}
    """Other packages that programs may import, each at an exact version."""


class Edit(Value):
    """A replacement in a source file of the old version, made in memory as the file is loaded."""

    file: RelativePath
    """Its path within `node_modules` or `site-packages`."""
    find: Text
    """Text that the file holds exactly once."""
    replace: str
    """What takes its place."""


class GoldenItem(Value):
    """A documented breaking change that shows at run time. Its probe is `probes/<id>`."""

    id: str = Field(pattern=r"^\w[\w.-]*$", max_length=100)
    """Its name within the case."""
    summary: Text
    """What changed."""
    old_usage_hint: Text = Field(validation_alias=AliasChoices("old_usage_hint", "oldUsageHint"))
    """What a user of the old version would do to meet it. Only the planner sees this."""
    kind: Literal["removed", "renamed", "replaced", "signature", "behavior", "default"]
    """The sort of change."""
    expected_category: Category = Field(
        validation_alias=AliasChoices("expected_category", "expectedCategory")
    )
    """How a right explanation classes it."""
    match_keywords: tuple[Text, ...] = Field(
        min_length=1, validation_alias=AliasChoices("match_keywords", "matchKeywords")
    )
    """Words, of which any one counts towards keyword recall."""
    goal: Text | None = None
    """What its probe sets out to do, for the reference's plan."""
    edits: tuple[Edit, ...] = ()
    """This change alone, made to the old version. A regression that it breaks exercises it."""
    unresolved: tuple[Text, ...] = ()
    """Also part of the change: what can no longer be imported, spelled as an import spells it."""

    @model_validator(mode="after")
    def _changes_something(self) -> Self:
        if not (self.edits or self.unresolved):
            raise ValueError("give `edits` or `unresolved`: the change, made to the old version")
        return self


class LeftOut(Value):
    """A documented breaking change that is not a golden item."""

    summary: Text
    """What is said to have changed."""
    reason: Text
    """Why no program can show it."""


class DriftCase(Case):
    """A package at two versions."""

    package: Name
    """Its name in the registry."""
    ecosystem: Literal["npm", "pypi"] = "npm"
    """The registry, and so the language of the programs."""
    old: Release
    """The version whose documentation is read."""
    new: Release
    """The version that may break what was written from it."""
    node: int = Field(default=24, ge=22, strict=True)
    """For npm, the major version of Node that runs both sides."""
    resolved_before: date | None = None
    """For npm, a day that fixes indirect dependencies: none published since is installed."""
    install_scripts: bool = False
    """For npm, whether install scripts run, as a native addon needs."""
    runtime: Runtime = "pure"
    """The service that programs reach: none, httpbin or PostgreSQL."""
    timeout: float = Field(default=30, gt=0, strict=True)
    """Seconds that one run of a program may take."""
    repeats: int = Field(default=2, ge=2, le=20, strict=True)
    """How often a result must be seen before it counts."""
    docs: tuple[DocsSource, ...] = ()
    """The old version's documentation; by default what its package holds."""
    golden: tuple[GoldenItem, ...] = ()
    """The breaking changes to find. A case with none is only the record of why it is not run."""
    left_out: tuple[LeftOut, ...] = ()
    """Those that cannot be found by running a program."""
    eligibility: Eligibility | None = None
    """The record of E1 to E6."""
    pilot: bool = False
    """Whether it helped to develop the harness, or models know its new version."""

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if not (self.golden or self.left_out):
            raise ValueError("give `golden` items, or say in `left_out` why there are none")
        if twice := [name for name, n in Counter(i.id for i in self.golden).items() if n > 1]:
            raise ValueError(f"two golden items have the id {twice[0]!r}")
        if self.old.version == self.new.version:
            raise ValueError(f"`old` and `new` are both {self.old.version}")
        for release in (self.old, self.new):
            if self.package in release.peers:
                raise ValueError(f"{self.package} is the package, and cannot be its own peer")
            for version in (release.version, *release.peers.values()):
                if self.ecosystem == "npm" and not _EXACT_IN_NPM.fullmatch(version):
                    raise ValueError(f"npm reads {version!r} as a range. Give all three numbers")
        return self

    def pins(self, side: Side) -> dict[str, str]:
        """Return the version of the package and of each peer on one side."""
        release = self.old if side == "old" else self.new
        return {self.package: release.version, **release.peers}
