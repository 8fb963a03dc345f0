"""A scenario's two spellings: our snake_case, and the camelCase of existing JSON scenarios."""

from typing import Annotated

from pydantic import AfterValidator, AliasChoices, AliasGenerator, ConfigDict, Field
from pydantic.alias_generators import to_camel

from pytest_agentbench.values.value import Value

MAX_SESSIONS = 100


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("must not be blank")
    return text


Text = Annotated[str, AfterValidator(_not_blank)]
Needle = Annotated[str, Field(min_length=1)]
"""Something to look for. The empty string would be found everywhere."""
SessionNumber = Annotated[int, Field(ge=1, le=MAX_SESSIONS, strict=True)]


def _spellings(name: str) -> str | AliasChoices:
    return AliasChoices(name, to_camel(name)) if "_" in name else name


class EitherSpelling(Value):
    """A value whose keys may be written in either way. An error names the key as it was written."""

    model_config = ConfigDict(alias_generator=AliasGenerator(validation_alias=_spellings))
