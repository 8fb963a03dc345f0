"""Reading the files that users write. Every fault names the file, the place and the cause."""

import json
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from pytest_agentbench.values.errors import BadInput

MAX_FILE_BYTES = 4 * 2**20
MAX_DEPTH = 64
M = TypeVar("M", bound=BaseModel)


def decode(raw: bytes, where: str | Path) -> str:
    """Return the text of a file, the same whatever its BOM, encoding and line ends."""
    try:
        text = raw.decode("utf-8")
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        from charset_normalizer import from_bytes

        encodings = ["utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
        best = from_bytes(raw, cp_isolation=encodings, threshold=0.5).best()
        if best is None or "\0" in (text := str(best)):
            raise BadInput(f"{where}: this is not text that we can read. Save it as UTF-8.")
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def read_bytes(path: Path) -> bytes:
    """Return the bytes of an ordinary file within the size limit."""
    try:
        if path.exists() and not path.is_file():
            raise BadInput(f"{path}: this is not a regular file.")
        with path.open("rb") as file:
            raw = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror}.") from None
    if len(raw) > MAX_FILE_BYTES:
        raise BadInput(f"{path}: larger than the limit of {MAX_FILE_BYTES // 2**20} MiB.")
    return raw


def read_text(path: Path) -> str:
    """Return the text of a file that a user wrote."""
    return decode(read_bytes(path), path)


def read_table(path: Path) -> dict[str, Any]:
    """Return the top-level table of a TOML or JSON file."""
    text = read_text(path)
    too_deep = BadInput(f"{path}: nested deeper than the limit of {MAX_DEPTH} levels.")
    try:
        if path.suffix == ".toml":
            data = tomllib.loads(text)
        else:
            data = json.loads(text, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise BadInput(f"{path}: {place}: not valid JSON: {error.msg}.") from None
    except ValueError as error:
        raise BadInput(f"{path}: not valid {path.suffix[1:].upper()}: {error}.") from None
    except RecursionError:
        raise too_deep from None
    if not isinstance(data, dict):
        raise BadInput(f"{path}: the top level must be an object of keys and values.")
    if _deeper_than(data, MAX_DEPTH):
        raise too_deep
    return data


def validated(model: type[M], data: Mapping[str, Any], where: str | Path) -> M:
    """Return `data` as a `model`, or raise one error that lists what is wrong with it."""
    try:
        return model.model_validate(data)
    except ValidationError as error:
        errors = error.errors(include_url=False)
        # An item's fault also leaves its list too short; the item's is the one to mend.
        causes = [each for each in errors if each["type"] != "too_short"] or errors
        faults = [f"{where}: {_fault(each, model)}" for each in causes[:10]]
        raise BadInput("\n".join(faults)) from None


def _fault(error: ErrorDetails, model: type[BaseModel]) -> str:
    import difflib

    steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in error["loc"])
    place = "".join(steps).removeprefix(".")
    if error["type"] == "missing":
        return f"{place}: this key is required."
    if error["type"] == "extra_forbidden":
        key = str(error["loc"][-1])
        known = model.model_fields if len(error["loc"]) == 1 else _inner_keys(model, set())
        close = difflib.get_close_matches(key, sorted(set(known) - {key, "file"}), n=1)
        guess = f" Did you mean {close[0]!r}?" if close else ""
        return f"{place}: unknown key.{guess}"
    cause = error["msg"].removeprefix("Value error, ").replace("a valid tuple", "a list")
    if isinstance(error["input"], str | int | float) and error["type"] != "value_error":
        cause += f", not {error['input']!r:.80}"
    return f"{place}: {cause}." if place else f"{cause}."


def _inner_keys(annotation: object, seen: set[type]) -> Iterator[str]:
    """Yield the keys of a model and of every model within it."""
    inner = list(get_args(annotation))
    if (
        isinstance(annotation, type)
        and issubclass(annotation, BaseModel)
        and annotation not in seen
    ):
        seen.add(annotation)
        yield from annotation.model_fields
        inner += (field.annotation for field in annotation.model_fields.values())
    for each in inner:
        yield from _inner_keys(each, seen)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    table: dict[str, Any] = {}
    for key, value in pairs:
        if key in table:
            raise ValueError(f"the key {key!r} is given twice")
        table[key] = value
    return table


def _deeper_than(data: object, depth: int) -> bool:
    if not isinstance(data, dict | list):
        return False
    inner = data.values() if isinstance(data, dict) else data
    return depth == 0 or any(_deeper_than(each, depth - 1) for each in inner)
