"""Keeping secrets out of all that is stored."""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any
from urllib.parse import quote

from pytest_agentbench.values.text import storable

MASK = b"[masked]"
SHORTEST_SECRET = 8
"""Anything shorter is a placeholder, and masking it would damage ordinary text."""


class Mask:
    """Replaces known secrets, also as JSON and URLs spell them."""

    def __init__(self, secrets: Iterable[str] = ()) -> None:
        plain = {storable(each).strip() for each in secrets}
        spellings = {
            spelling.encode()
            for secret in plain
            if len(secret) >= SHORTEST_SECRET
            for spelling in (secret, json.dumps(secret)[1:-1], quote(secret, safe=""))
        }
        longest_first = sorted(spellings, key=len, reverse=True)
        self._longest = len(longest_first[0]) if spellings else 0
        self._pattern = re.compile(b"|".join(map(re.escape, longest_first)) or b"(?!)")

    def __call__(self, data: bytes) -> bytes:
        return self._pattern.sub(MASK, data) if self._longest else data

    def text(self, text: str) -> str:
        """Mask a string, and make it storable."""
        return self(storable(text).encode()).decode()

    def json(self, data: Any) -> Any:
        """Mask every string in a JSON value."""
        if isinstance(data, str):
            return self.text(data)
        if isinstance(data, dict):
            return {self.text(key): self.json(value) for key, value in data.items()}
        return [self.json(each) for each in data] if isinstance(data, list | tuple) else data

    def file(self, path: Path) -> Iterator[bytes]:
        """Yield a file's masked content, in memory that does not grow with it."""
        held = b""
        with path.open("rb") as file:
            while chunk := file.read(2**20):
                held += chunk
                # Keep back what could be the start of a secret, and never cut through one.
                cut = max(0, len(held) - self._longest)
                if self._longest:
                    ends = (m.end() for m in self._pattern.finditer(held) if m.start() < cut)
                    cut = max([cut, *ends])
                yield self(held[:cut])
                held = held[cut:]
        yield self(held)
