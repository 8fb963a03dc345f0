"""The model of `experiment.toml`."""

from typing import Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    JsonValue,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    StrictBool,
    model_validator,
)

from pytest_agentbench.values.arm import McpServer
from pytest_agentbench.values.case import RelativePath
from pytest_agentbench.values.design import Design
from pytest_agentbench.values.spend import Price
from pytest_agentbench.values.value import Value

MAX_RUNS = 10_000
ArmName = Annotated[str, Field(pattern=r"^\w[\w.+@-]*$", max_length=100)]
Variable = Annotated[str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")]


class SourceTable(Value):
    """Where some content comes from."""

    path: str | None = None
    """A file or folder, beside `experiment.toml` or in the project. May use `{{ case.… }}`."""
    ref: str | None = None
    """A git ref at which to read `path`, in place of the working tree."""
    text: str | None = None
    """The content itself."""

    @model_validator(mode="after")
    def _one_origin(self) -> Self:
        if (self.path is None) == (self.text is None) or (self.ref and self.path is None):
            raise ValueError("give a path, a path and a ref, or a text")
        return self


def _path_alone(value: Any) -> Any:
    return {"path": value} if isinstance(value, str) else value


Source = Annotated[
    SourceTable, BeforeValidator(_path_alone, json_schema_input_type=str | SourceTable)
]


class ArmSettings(Value):
    """An arm as it is written."""

    extends: str | None = None
    """The arm whose settings this one starts from. Tables merge, `remove` adds, others replace."""
    matrix: dict[str, list[JsonValue] | dict[str, JsonValue]] = {}
    """Settings with several values each, as a list or by label: one arm per combination."""
    agent: str | None = None
    """What does the work."""
    model: str | None = None
    """The model's id."""
    effort: str | None = None
    """How hard the model thinks, in the client's own words."""
    command: tuple[str, ...] = ()
    """The program of a `command` agent. `{trial}`, `{case}` and `{session}` are filled in."""
    prompts: tuple[Source, ...] = ()
    """Templates that follow the kind's prompt."""
    system_prompts: tuple[Source, ...] = ()
    """Templates added to the system prompt."""
    skills: tuple[Source, ...] = ()
    """Markdown files with front matter, or folders with a `SKILL.md`."""
    skill_form: Literal["system-prompt", "installed"] = "system-prompt"
    """Whether skills are put in the system prompt, or installed for the agent to load."""
    files: dict[RelativePath, Source] = {}
    """Files and folders to lay in the workspace, by where they go."""
    remove: tuple[RelativePath, ...] = ()
    """Globs to remove from the workspace."""
    setup: tuple[str, ...] = ()
    """Shell commands run in the sandbox before the workspace's first commit."""
    mcp_servers: dict[Annotated[str, Field(pattern=r"^[\w-]+$")], McpServer] = {}
    """Tool servers by name."""
    tools: tuple[str, ...] | None = None
    """The client's tools that are granted."""
    env: dict[Variable, str] = {}
    """Variables to set."""
    pass_env: tuple[Variable, ...] = ()
    """Variables of yours to hand to the agent."""
    network: StrictBool = False
    """Whether the agent has the host's network."""
    readable: tuple[str, ...] = ()
    """Files and folders outside the workspace that the agent may read."""
    base_url: Annotated[str, Field(pattern=r"^https?://")] | None = None
    """Where the model's API is."""
    timeout: Annotated[float, Field(gt=0, le=7 * 86400)] = 900
    """Seconds that a session may take."""
    max_turns: PositiveInt | None = None
    """Turns that a session may take."""
    max_tokens: PositiveInt | None = None
    """Output tokens that one reply may take."""
    max_cost_usd: PositiveFloat | None = None
    """What one session may cost."""
    retries: NonNegativeInt = 4
    """How often a session is started again after an outage."""
    options: dict[str, JsonValue] = {}
    """Settings that the experiment's kind defines."""


class ExperimentSettings(Value):
    """An experiment as it is written."""

    kind: str | None = None
    """The kind of all its cases; by default what its first case is."""
    name: Annotated[str, Field(min_length=1, max_length=200)] | None = None
    """By default its path within the cases root."""
    description: str = ""
    """For people."""
    runs: Annotated[int, Field(ge=1, le=MAX_RUNS, strict=True)] = 1
    """Trials per case and arm, unless `--runs` says otherwise."""
    baseline: str | None = None
    """The arm with which the others are compared."""
    explicit: StrictBool = False
    """Whether it runs and self-checks only when its path is given."""
    arms: dict[ArmName, ArmSettings] = {}
    """Its arms. With none listed, it takes any built-in one."""
    templates: dict[str, Source] = {}
    """Files to use in place of the kind's own prompts, by the name of the one they replace."""
    prices: dict[str, Price] = {}
    """US dollars per million tokens by model, in place of the published prices."""
    design: Design = Design()
    """What it commits to before there is any data."""
