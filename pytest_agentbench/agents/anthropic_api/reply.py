"""What the model said, gathered from the parts of its stream.

The SDK's own accumulator completes JSON that was cut off, and raises on JSON that is broken. The
first would write half a file, and the second would turn the model's failure into an error.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from pytest_agentbench.agents.relay.api import count, table


@dataclass
class Block:
    """One piece of content."""

    start: Mapping[str, Any]
    pieces: list[str] = field(default_factory=list)

    def said(self, key: str) -> str:
        """Return a string that it began with, or an empty one."""
        value = self.start.get(key)
        return value if isinstance(value, str) else ""

    @property
    def text(self) -> str:
        """Its text, or the JSON of its input as the model spelt it."""
        whole = self.said("text") + "".join(self.pieces)
        if not whole and "input" in self.start:
            return json.dumps(self.start["input"])
        # A server may end a piece between the halves of a surrogate pair.
        return whole.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "surrogatepass")


class Reply:
    """A reply, as far as it has come."""

    def __init__(self) -> None:
        self.complete = False
        """Whether its last part has come."""
        self.server_error = ""
        """What llama.cpp's server gave up with. Its error event is not shaped like the API's."""
        self._blocks: list[Block] = []
        self._open: dict[int, Block] = {}

    def read(self, part: Mapping[str, Any]) -> None:
        """Take one event of a stream, or the whole of an unstreamed reply."""
        match part.get("type"):
            case "content_block_start":
                self._blocks.append(Block(table(part, "content_block")))
                self._open[count(part, "index")] = self._blocks[-1]
            case "content_block_delta":
                delta = table(part, "delta")
                piece = delta.get("partial_json", delta.get("text"))
                if isinstance(piece, str) and (block := self._open.get(count(part, "index"))):
                    block.pieces.append(piece)
            case "message_stop":
                self.complete = True
            case "message":
                if isinstance(content := part.get("content"), list):
                    self._blocks = [Block(each) for each in content if isinstance(each, dict)]
                self.complete = True
            case "server_error":
                self.server_error = str(part.get("message"))

    @property
    def text(self) -> str:
        """What it said outside its tool calls."""
        return "\n".join(each.text for each in self._blocks if each.said("type") == "text")

    @property
    def calls(self) -> list[Block]:
        """Its tool calls."""
        return [each for each in self._blocks if each.said("type") == "tool_use"]
