"""The scripted model's dialect of OpenAI's Chat Completions."""

import json
import time
import uuid
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, Literal

from pytest_agentbench.agents.relay.api import objects, table
from pytest_agentbench.agents.scripted import responses
from pytest_agentbench.agents.scripted.chat_rules import ChatChecks
from pytest_agentbench.agents.scripted.model import ScriptedModel
from pytest_agentbench.agents.scripted.responses import ResponsesRequest
from pytest_agentbench.agents.scripted.responses_rules import ResponsesChecks
from pytest_agentbench.agents.scripted.script import Drop, Move, Reply, Status, StreamError
from pytest_agentbench.agents.scripted.server import Response, json_response

FINISH_REASONS = {"max_tokens": "length", "max_output_tokens": "length", "refusal": "stop"}
Json = dict[str, Any]


class OpenAiRequest(ResponsesRequest):
    """A request for a chat completion or for a response. A script need not know which."""

    @property
    def is_chat(self) -> bool:
        """Whether it is for a chat completion."""
        return self.path.endswith("/v1/chat/completions")

    @property
    def tools(self) -> dict[str, Json]:
        """The tools on offer by name."""
        if not self.is_chat:
            return super().tools
        offered = (table(each, str(each.get("type"))) for each in objects(self.json.get("tools")))
        return {str(tool.get("name")): dict(tool) for tool in offered}

    @property
    def _items(self) -> list[Json]:
        """The conversation, as the Responses API would have it."""
        if not self.is_chat:
            return super()._items
        return [
            {"type": "function_call_output", "output": message.get("content") or ""}
            if message.get("role") == "tool"
            else {"role": message.get("role"), "content": message.get("content") or ""}
            for message in objects(self.json.get("messages"))
        ]


class ScriptedOpenAi(ScriptedModel[OpenAiRequest]):
    """Chat Completions and the Responses API behind one script, as `ScriptedResponses` takes it."""

    request_type = OpenAiRequest

    @property
    def url(self) -> str:
        """Its base URL."""
        return f"{super().url}/v1"

    def _route(self, request: OpenAiRequest) -> Status | None:
        is_known = request.is_chat or request.path.endswith("/v1/responses")
        return None if request.method == "POST" and is_known else responses.UNKNOWN_URL

    def _check(self, request: OpenAiRequest) -> None:
        (ChatChecks(request) if request.is_chat else ResponsesChecks(request)).run()

    def _encode(self, move: Move, request: OpenAiRequest) -> Response:
        return _answer(move, request) if request.is_chat else responses.answer(move, request)


def _answer(move: Move, request: OpenAiRequest) -> Response:
    streams = request.json.get("stream")
    if isinstance(move, Status):
        return responses.error_response(move)
    if isinstance(move, Reply):
        if streams:
            return _stream([*map(json.dumps, _chunks(move, request)), "[DONE]"])
        return json_response(_completion(move, request))
    if isinstance(move, StreamError):
        error = {"error": {"type": move.type, "code": move.code, "message": move.message}}
        if streams:
            return _stream(map(json.dumps, [next(_chunks(move.during, request)), error]))
        return json_response(error, 500)
    then: Literal["drop", "hang"] = "drop" if isinstance(move, Drop) else "hang"
    if move.during is None:
        return Response(status=None, then=then)
    if streams:
        return replace(_stream([json.dumps(next(_chunks(move.during, request)))]), then=then)
    whole = json_response(_completion(move.during, request))
    return replace(whole, chunks=[whole.chunks[0][:40]], then=then)


def _stream(data: Iterable[str]) -> Response:
    chunks = [f"data: {each}\n\n".encode() for each in data]
    return Response(headers={"content-type": "text/event-stream"}, chunks=chunks)


def _completion(reply: Reply, request: OpenAiRequest) -> Json:
    usage, refuses = reply.usage, reply.stop_reason == "refusal"
    message: Json = {"role": "assistant", "content": None, "refusal": None}
    message["refusal" if refuses else "content"] = reply.text or ("No." if refuses else None)
    for call in reply.calls:
        spelt = call.input if isinstance(call.input, str) else json.dumps(call.input)
        function = {"name": call.name, "arguments": spelt}
        made = {"id": f"call_{uuid.uuid4().hex[:24]}", "type": "function", "function": function}
        message.setdefault("tool_calls", []).append(made)
    reason = reply.stop_reason or ("tool_calls" if reply.calls else "stop")
    choice = {"index": 0, "message": message, "finish_reason": FINISH_REASONS.get(reason, reason)}
    return {
        "id": f"chatcmpl-{uuid.uuid4().hex[:24]}",
        "object": "chat.completion",
        "created": int(time.time()),
        "model": reply.model or request.model,
        "choices": [choice],
        "usage": {
            "prompt_tokens": usage.total - usage.output_tokens,
            "prompt_tokens_details": {
                "cached_tokens": usage.cache_read_tokens,
                "cache_write_tokens": usage.cache_write_tokens,
            },
            "completion_tokens": usage.output_tokens,
            "total_tokens": usage.total,
        },
    }


def _chunks(reply: Reply, request: OpenAiRequest) -> Iterator[Json]:
    whole = _completion(reply, request)
    usage, (choice,) = whole.pop("usage"), whole.pop("choices")
    counts = table(request.json, "stream_options").get("include_usage")
    shared = {**whole, "object": "chat.completion.chunk", **({"usage": None} if counts else {})}

    def chunk(delta: Json, reason: str | None = None) -> Json:
        return {**shared, "choices": [{"index": 0, "delta": delta, "finish_reason": reason}]}

    calls = choice["message"].pop("tool_calls", ())
    yield chunk(choice["message"])
    for index, call in enumerate(calls):
        name, arguments = call["function"].values()
        begun = {**call, "index": index, "function": {"name": name, "arguments": ""}}
        yield chunk({"tool_calls": [begun]})
        yield chunk({"tool_calls": [{"index": index, "function": {"arguments": arguments}}]})
    yield chunk({}, choice["finish_reason"])
    # As in the real API, a stream says nothing of its usage unless it is asked to.
    if counts:
        yield {**shared, "choices": [], "usage": usage}
