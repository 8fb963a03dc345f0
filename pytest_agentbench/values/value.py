"""What every value has in common."""

import hashlib
import json

from pydantic import BaseModel, ConfigDict


class Value(BaseModel):
    """An immutable model that refuses unknown keys, so that no field is dropped unseen."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        defer_build=True,
        ser_json_bytes="base64",
        val_json_bytes="base64",
    )


def digest_of(data: object) -> str:
    """Return the SHA-256 of bytes, or of any JSON value in a canonical spelling."""
    raw = data if isinstance(data, bytes) else json.dumps(data, sort_keys=True).encode()
    return hashlib.sha256(raw).hexdigest()
