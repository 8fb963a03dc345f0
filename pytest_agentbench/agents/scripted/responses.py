"""The scripted model's dialect of OpenAI's Responses API."""

import json
import time
import uuid
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Literal

from pytest_agentbench.agents.models import rules_for
from pytest_agentbench.agents.relay.api import table
from pytest_agentbench.agents.scripted.model import ModelRequest, ScriptedModel
from pytest_agentbench.agents.scripted.responses_rules import (
    CALLS,
    ResponsesChecks,
    encrypted_reasoning,
)
from pytest_agentbench.agents.scripted.script import (
    Call,
    Drop,
    Move,
    Reply,
    Status,
    StreamError,
)
from pytest_agentbench.agents.scripted.server import (
    Response,
    event_response,
    json_response,
)

ERROR_CODES = {401: "invalid_api_key", 404: "model_not_found", 429: "rate_limit_exceeded"}
UNKNOWN_URL = Status(404, "Not found", "unknown_url")
Item = dict[str, Any]


class ResponsesRequest(ModelRequest):
    """A request for a response."""

    @property
    def model(self) -> str:
        """The model that is asked for."""
        return str(self.json.get("model", ""))

    @property
    def system(self) -> str:
        """The instructions, and all that the system and the developer say."""
        said = (_text(item["content"]) for item in self._messages("system", "developer"))
        return "\n".join([self.json.get("instructions") or "", *said])

    @property
    def prompt(self) -> str:
        """The text of the last user message. A client puts its context in earlier ones."""
        return next((_text(item["content"]) for item in reversed(self._messages("user"))), "")

    @property
    def tools(self) -> dict[str, Item]:
        """The tools on offer by name, as `namespace.name` for those in a namespace."""
        offered = [*self.json.get("tools", ())]
        offered += [tool for item in self._items for tool in item.get("tools", ())]
        found = {}
        for tool in offered:
            if tool["type"] != "namespace":
                found[tool.get("name", tool["type"])] = tool
                continue
            prefix = "" if tool["name"] == "functions" else f"{tool['name']}."
            found |= {prefix + member["name"]: member for member in tool["tools"]}
        return found

    @property
    def turn(self) -> int:
        """How many replies of the model the conversation already holds."""
        own = [item.get("role") == "assistant" or item.get("type") in CALLS for item in self._items]
        return sum(now and not before for before, now in zip([False, *own], own, strict=False))

    @property
    def results(self) -> tuple[str, ...]:
        """The outputs of the conversation's tool calls so far."""
        kinds = [f"{kind}_output" for kind in CALLS]
        return tuple(_text(item["output"]) for item in self._items if item.get("type") in kinds)

    @property
    def _items(self) -> list[Item]:
        given = self.json.get("input", [])
        return [{"role": "user", "content": given}] if isinstance(given, str) else list(given)

    def _messages(self, *roles: str) -> list[Item]:
        return [item for item in self._items if item.get("role") in roles and "content" in item]


class ScriptedResponses(ScriptedModel[ResponsesRequest]):
    """A Responses API whose model is a script: `with ScriptedResponses(script) as model: ...`.

    A call to a tool that takes free text has that text as its input. A `stop_reason` is
    `refusal`, or why the response is incomplete.
    """

    request_type = ResponsesRequest

    @property
    def url(self) -> str:
        """Its base URL."""
        return f"{super().url}/v1"

    def _route(self, request: ResponsesRequest) -> Status | None:
        is_known = request.path.endswith("/v1/responses")
        return None if request.method == "POST" and is_known else UNKNOWN_URL

    def _check(self, request: ResponsesRequest) -> None:
        ResponsesChecks(request).run()

    def _encode(self, move: Move, request: ResponsesRequest) -> Response:
        return answer(move, request)


def answer(move: Move, request: ResponsesRequest) -> Response:
    """Return a move as the Responses API sends it."""
    streams = request.json.get("stream")
    if isinstance(move, Status):
        return error_response(move)
    if isinstance(move, Reply):
        response = _response(move, request)
        return event_response(list(_events(response))) if streams else json_response(response)
    if isinstance(move, StreamError):
        error = {"code": move.code or move.type, "message": move.message}
        failed = {**_begun(_response(move.during, request)), "status": "failed", "error": error}
        last = {"type": "response.failed", "response": failed}
        beginning = _beginning(move.during, request)
        if move.code:  # Only this event has room for both a type and a code.
            beginning.append({"type": "error", "error": {"type": move.type, **error}})
        return event_response([*beginning, last]) if streams else json_response(failed)
    then: Literal["drop", "hang"] = "drop" if isinstance(move, Drop) else "hang"
    if move.during is None:
        return Response(status=None, then=then)
    if streams:
        return event_response(_beginning(move.during, request), then)
    whole = json_response(_response(move.during, request))
    return replace(whole, chunks=[whole.chunks[0][:40]], then=then)


def error_response(status: Status) -> Response:
    """Return an HTTP error as OpenAI's APIs send it."""
    usual = "server_error" if status.code >= 500 else "invalid_request_error"
    error = {
        "message": status.message,
        "type": (status.error_code and status.type) or usual,
        "code": status.error_code or status.type or ERROR_CODES.get(status.code),
    }
    wait = {} if status.retry_after is None else {"retry-after": f"{status.retry_after:g}"}
    return json_response({"error": error}, status.code, {**wait, **status.headers})


def _response(reply: Reply, request: ResponsesRequest) -> Item:
    usage, refuses = reply.usage, reply.stop_reason == "refusal"
    incomplete = {"reason": reply.stop_reason} if reply.stop_reason and not refuses else None
    said = {"type": "output_text", "text": reply.text, "annotations": []}
    content = [{"type": "refusal", "refusal": reply.text} if refuses else said]
    message = {"type": "message", "id": _new_id("msg"), "role": "assistant", "content": content}
    message["status"] = "incomplete" if incomplete else "completed"
    output = [*([message] if reply.text else []), *(_call(call, request) for call in reply.calls)]
    reasoning = _reasoning(request) if output else []
    return {
        "id": _new_id("resp"),
        "object": "response",
        "created_at": int(time.time()),
        "parallel_tool_calls": request.json.get("parallel_tool_calls", True),
        "tool_choice": request.json.get("tool_choice", "auto"),
        "tools": request.json.get("tools", []),
        "model": reply.model or request.model,
        "status": "incomplete" if incomplete else "completed",
        "incomplete_details": incomplete,
        "output": [*reasoning, *output],
        "usage": {
            "input_tokens": usage.total - usage.output_tokens,
            "input_tokens_details": {
                "cached_tokens": usage.cache_read_tokens,
                "cache_write_tokens": usage.cache_write_tokens,
            },
            "output_tokens": usage.output_tokens,
            "output_tokens_details": {
                "reasoning_tokens": usage.output_tokens // 2 if reasoning else 0
            },
            "total_tokens": usage.total,
        },
    }


def _reasoning(request: ResponsesRequest) -> list[Item]:
    """Return the item that opens a reply, if this model would reason on this request."""
    effort = table(request.json, "reasoning").get("effort")
    if not (effort != "none" if effort else rules_for(request.model).thinks_by_default):
        return []
    item: Item = {"type": "reasoning", "id": _new_id("rs"), "summary": []}
    return [{**item, "encrypted_content": encrypted_reasoning()}]


def _call(call: Call, request: ResponsesRequest) -> Item:
    namespace, _, name = call.name.rpartition(".")
    item = {"name": name, "call_id": _new_id("call"), "status": "completed"}
    if namespace:
        item["namespace"] = namespace
    spelt = call.input if isinstance(call.input, str) else json.dumps(call.input)
    if request.tools.get(call.name, {}).get("type") == "custom":
        return {**item, "type": "custom_tool_call", "id": _new_id("ctc"), "input": spelt}
    return {**item, "type": "function_call", "id": _new_id("fc"), "arguments": spelt}


def _begun(response: Item) -> Item:
    # As in the real API, nothing is known of the usage until the response has ended.
    unknown: Item = {"output": [], "usage": None, "incomplete_details": None}
    return {**response, **unknown, "status": "in_progress"}


def _events(response: Item) -> Iterator[Item]:
    yield {"type": "response.created", "response": _begun(response)}
    yield {"type": "response.in_progress", "response": _begun(response)}
    yield {"type": "keepalive"}
    for index, item in enumerate(response["output"]):
        place = {"output_index": index, "item_id": item["id"]}
        empty = {**item, "content": []} if "content" in item else item
        yield {"type": "response.output_item.added", **place, "item": empty}
        for part in item.get("content", ()):
            if part["type"] == "refusal":
                yield {**part, "type": "response.refusal.done", **place}
            else:
                yield {"type": "response.output_text.delta", **place, "delta": part["text"]}
        yield {"type": "response.output_item.done", **place, "item": item}
    yield {"type": f"response.{response['status']}", "response": response}


def _beginning(reply: Reply, request: ResponsesRequest) -> list[Item]:
    """Return a reply's events up to the middle of its first item, for which it does not reason."""
    response = _response(reply, request)
    said = [item for item in response["output"] if item["type"] != "reasoning"]
    events = list(_events({**response, "output": said[:1]}))[:-1]
    return [event for event in events if event["type"] != "response.output_item.done"]


def _new_id(prefix: str) -> str:
    return f"{prefix}_{uuid.uuid4().hex[:24]}"


def _text(content: Any) -> str:
    if isinstance(content, str):
        return content
    return "\n".join(part["text"] for part in content if "text" in part)
