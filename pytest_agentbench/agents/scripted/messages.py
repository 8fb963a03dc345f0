"""The scripted model's dialect of Anthropic's Messages API."""

import json
import uuid
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal

from pytest_agentbench.agents.models import rules_for
from pytest_agentbench.agents.relay.api import table
from pytest_agentbench.agents.scripted.messages_rules import MessagesChecks, breakpoints
from pytest_agentbench.agents.scripted.model import ModelRequest, ScriptedModel
from pytest_agentbench.agents.scripted.script import (
    Drop,
    Move,
    Reply,
    Status,
    StreamError,
    cached,
)
from pytest_agentbench.agents.scripted.server import (
    Response,
    event_response,
    json_response,
)
from pytest_agentbench.agents.scripted.signatures import History
from pytest_agentbench.values.spend import Usage

THOUGHT = "The script has the next step."
ERROR_TYPES = {
    400: "invalid_request_error",
    401: "authentication_error",
    402: "billing_error",
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
    504: "timeout_error",
    529: "overloaded_error",
}


@dataclass(frozen=True)
class ToolResult:
    """What the client reported of one call."""

    text: str
    failed: bool


class MessagesRequest(ModelRequest):
    """A request for a message."""

    @property
    def model(self) -> str:
        """The model that is asked for."""
        return str(self.json.get("model", ""))

    @property
    def system(self) -> str:
        """The system prompt."""
        return _text(self.json.get("system", ""))

    @property
    def prompt(self) -> str:
        """The text of the first user message, with whatever the client added to it."""
        return next((_text(each) for each in self._contents("user")), "")

    @property
    def tools(self) -> tuple[str, ...]:
        """The names of the tools on offer."""
        return tuple(tool.get("name", "") for tool in self.json.get("tools", ()))

    @property
    def turn(self) -> int:
        """How many replies of the model the conversation already holds."""
        return len(self._contents("assistant"))

    @property
    def results(self) -> tuple[ToolResult, ...]:
        """The results of the conversation's tool calls so far."""
        return tuple(
            ToolResult(_text(block.get("content", "")), bool(block.get("is_error")))
            for content in self._contents("user")
            if isinstance(content, list)
            for block in content
            if block.get("type") == "tool_result"
        )

    def _contents(self, role: str) -> list[Any]:
        return [each["content"] for each in self.json.get("messages", ()) if each["role"] == role]


class ScriptedMessages(ScriptedModel[MessagesRequest]):
    """A Messages API whose model is a script: `with ScriptedMessages(script) as model: ...`.

    `caching` applies only to a request that asks for it.
    """

    request_type = MessagesRequest

    def _route(self, request: MessagesRequest) -> Status | None:
        is_known = request.path.endswith(("/v1/messages", "/v1/messages/count_tokens"))
        return None if request.method == "POST" and is_known else Status(404, "Not found")

    def _check(self, request: MessagesRequest) -> None:
        MessagesChecks(request).run()

    def _encode(self, move: Move, request: MessagesRequest) -> Response:
        return _response(move, request)

    def _reply(self, request: MessagesRequest) -> Response:
        if request.path.endswith("/count_tokens"):
            return json_response({"input_tokens": len(request.body) // 4})
        return super()._reply(request)

    def _with_cache(self, reply: Reply, request: MessagesRequest) -> Reply:
        marks = breakpoints(request.json)
        if not marks or (usage := cached(reply.usage, request.turn)) == reply.usage:
            return reply
        long_lived = usage.cache_write_tokens if marks[-1].get("ttl") == "1h" else 0
        return replace(reply, usage=usage, cache_write_1h_tokens=long_lived)


def _response(move: Move, request: MessagesRequest) -> Response:
    streams = request.json.get("stream")
    if isinstance(move, Status):
        return _error(move)
    if isinstance(move, Reply):
        message = _message(move, request)
        return event_response(list(_events(message))) if streams else json_response(message)
    if isinstance(move, StreamError):
        code = next((code for code, name in ERROR_TYPES.items() if name == move.type), 500)
        status = Status(code, move.message, move.type, error_code=move.code)
        if not streams:
            return _error(status)
        return event_response([*_beginning(move.during, request), _error_body(status)])
    then: Literal["drop", "hang"] = "drop" if isinstance(move, Drop) else "hang"
    if move.during is None:
        return Response(status=None, then=then)
    if streams:
        return event_response(_beginning(move.during, request), then)
    whole = json_response(_message(move.during, request))
    return replace(whole, chunks=[whole.chunks[0][:40]], then=then)


def _error(status: Status) -> Response:
    wait = {} if status.retry_after is None else {"retry-after": f"{status.retry_after:g}"}
    body = {**_error_body(status), "request_id": _new_id("req")}
    return json_response(body, status.code, {**wait, **status.headers})


def _error_body(status: Status) -> dict[str, Any]:
    name = status.type or ERROR_TYPES.get(status.code, "api_error")
    details = {"details": {"error_code": status.error_code}} if status.error_code else {}
    return {"type": "error", "error": {"type": name, "message": status.message, **details}}


def _message(reply: Reply, request: MessagesRequest) -> dict[str, Any]:
    text = [{"type": "text", "text": reply.text}] if reply.text else []
    calls = [
        {"type": "tool_use", "id": _new_id("toolu"), "name": call.name, "input": call.input}
        for call in reply.calls
    ]
    content = [*_thinking(request), *text, *calls] if text or calls else []
    refuses = reply.stop_reason == "refusal"
    usage = _usage(reply.usage, reply.cache_write_1h_tokens)
    if refuses and not content:
        usage["output_tokens"] = 0
    if reply.iterations:
        others = [
            {
                "type": each.type,
                **_usage(each.usage),
                **({"model": each.model} if each.model else {}),
            }
            for each in reply.iterations
        ]
        usage["iterations"] = [*others, {"type": "message", **usage}]
    details = {"type": "refusal", "category": reply.refusal_category, "explanation": None}
    return {
        "id": _new_id("msg"),
        "type": "message",
        "role": "assistant",
        "model": reply.model or request.model,
        "content": content,
        "stop_reason": reply.stop_reason or ("tool_use" if calls else "end_turn"),
        "stop_sequence": None,
        "stop_details": details if refuses else None,
        "usage": {**usage, "service_tier": "standard"},
    }


def _thinking(request: MessagesRequest) -> list[dict[str, Any]]:
    """Return the block that opens a reply, if this model would think on this request."""
    rules, asked = rules_for(request.model), table(request.json, "thinking")
    thinks = asked.get("type") in ("adaptive", "enabled") if asked else rules.thinks_by_default
    if not thinks or table(request.json, "tool_choice").get("type") in ("any", "tool"):
        return []
    usual = "summarized" if "enabled" in (rules.thinking or ()) else "omitted"
    text = THOUGHT if (asked.get("display") or usual) == "summarized" else ""
    return [{"type": "thinking", "thinking": text, "signature": History(request.json).sign(text)}]


def _usage(usage: Usage, long_lived: int = 0) -> dict[str, Any]:
    return {
        "input_tokens": usage.input_tokens,
        "output_tokens": usage.output_tokens,
        "cache_read_input_tokens": usage.cache_read_tokens,
        "cache_creation_input_tokens": usage.cache_write_tokens,
        "cache_creation": {
            "ephemeral_5m_input_tokens": usage.cache_write_tokens - long_lived,
            "ephemeral_1h_input_tokens": long_lived,
        },
    }


def _events(message: dict[str, Any]) -> Iterator[dict[str, Any]]:
    final = message["usage"]
    # As in the real API, output tokens and iterations are only known once the reply has ended.
    usage = {**final, "output_tokens": min(final["output_tokens"], 1)}
    usage.pop("iterations", None)
    unknown: dict[str, Any] = {"content": [], "stop_reason": None, "stop_details": None}
    yield {"type": "message_start", "message": {**message, **unknown, "usage": usage}}
    for index, block in enumerate(message["content"]):
        empty, deltas = _streamed(block)
        yield {"type": "content_block_start", "index": index, "content_block": empty}
        if index == 0:
            yield {"type": "ping"}
        for delta in deltas:
            yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    yield {
        "type": "message_delta",
        "delta": {key: message[key] for key in ("stop_reason", "stop_sequence", "stop_details")},
        "usage": {key: final[key] for key in final if key.endswith(("_tokens", "iterations"))},
    }
    yield {"type": "message_stop"}


def _streamed(block: dict[str, Any]) -> tuple[dict[str, Any], list[dict[str, str]]]:
    """Return a block as it starts, and the deltas that complete it."""
    if block["type"] == "text":
        return {**block, "text": ""}, [{"type": "text_delta", "text": block["text"]}]
    if block["type"] == "thinking":
        return {**block, "thinking": "", "signature": ""}, [
            {"type": "thinking_delta", "thinking": block["thinking"]},
            {"type": "signature_delta", "signature": block["signature"]},
        ]
    given = block["input"]
    spelt = given if isinstance(given, str) else json.dumps(given)
    pieces = ("", spelt[: len(spelt) // 2], spelt[len(spelt) // 2 :])
    deltas = [{"type": "input_json_delta", "partial_json": piece} for piece in pieces]
    return {**block, "input": {}}, deltas


def _beginning(reply: Reply, request: MessagesRequest) -> list[dict[str, Any]]:
    """Return a reply's events up to the middle of its first block, for which it does not think."""
    message = _message(reply, request)
    said = [block for block in message["content"] if block["type"] != "thinking"]
    events = list(_events({**message, "content": said[:1]}))
    return events[:-3] if said else events[:1]


def _new_id(prefix: str) -> str:
    return f"{prefix}_{uuid.uuid4().hex[:24]}"


def _text(content: Any) -> str:
    if isinstance(content, str):
        return content
    return "\n".join(block["text"] for block in content if block.get("type") == "text")
