"""The scripted model's dialect of Google's Gemini API."""

import json
import uuid
from dataclasses import replace
from functools import cached_property
from typing import Any, Literal

from pytest_agentbench.agents.models import rules_for
from pytest_agentbench.agents.relay.api import table
from pytest_agentbench.agents.relay.gemini import PATH
from pytest_agentbench.agents.scripted.gemini_rules import (
    Content,
    GeminiChecks,
    normalized,
    parts_with,
    thought_signature,
)
from pytest_agentbench.agents.scripted.model import ModelRequest, ScriptedModel
from pytest_agentbench.agents.scripted.script import (
    Drop,
    Move,
    Reply,
    Status,
    StreamError,
)
from pytest_agentbench.agents.scripted.server import (
    Response,
    json_response,
)

THOUGHT = "**Planning** The script has the next step."
STATUSES = {
    400: "INVALID_ARGUMENT",
    401: "UNAUTHENTICATED",
    403: "PERMISSION_DENIED",
    404: "NOT_FOUND",
    429: "RESOURCE_EXHAUSTED",
    500: "INTERNAL",
    503: "UNAVAILABLE",
    504: "DEADLINE_EXCEEDED",
}
FINISH_REASONS = {None: "STOP", "refusal": "SAFETY", "max_tokens": "MAX_TOKENS"}
RPC = "type.googleapis.com/google.rpc"


class GeminiRequest(ModelRequest):
    """A request to generate content."""

    @cached_property
    def fields(self) -> dict[str, Any]:
        """The body, in one of the spellings that the API accepts."""
        return dict(normalized(self.json))

    @property
    def model(self) -> str:
        """The model that is asked for."""
        route = PATH.search(self.path)
        return route["model"] if route else ""

    @property
    def streams(self) -> bool:
        """Whether it asks for a stream."""
        return self.path.endswith(":streamGenerateContent")

    @property
    def system(self) -> str:
        """The system instruction."""
        return _text(self.fields.get("systemInstruction") or {})

    @property
    def prompt(self) -> str:
        """The text of the user's last message, with whatever the client added to it."""
        said = (_text(each) for each in reversed(self._contents) if each.get("role") != "model")
        return next(filter(None, said), "")

    @property
    def tools(self) -> tuple[str, ...]:
        """The names of the functions on offer."""
        offered = (
            tool.get("functionDeclarations") or () for tool in self.fields.get("tools") or ()
        )
        return tuple(each["name"] for declarations in offered for each in declarations)

    @property
    def turn(self) -> int:
        """How many replies of the model the conversation already holds."""
        own = [each.get("role") == "model" for each in self._contents]
        return sum(now and not before for before, now in zip([False, *own], own, strict=False))

    @property
    def results(self) -> tuple[dict[str, Any], ...]:
        """The responses to the conversation's function calls so far."""
        parts = (part for each in self._contents for part in parts_with(each, "functionResponse"))
        return tuple(dict(table(part["functionResponse"], "response")) for part in parts)

    @property
    def _contents(self) -> list[Content]:
        return list(self.fields.get("contents") or ())


class ScriptedGemini(ScriptedModel[GeminiRequest]):
    """A Gemini API whose model is a script: `with ScriptedGemini(script) as model: ...`.

    A `stop_reason` is `refusal`, `max_tokens`, or one of the API's own finish reasons. This API
    reports no cache writes, so with `caching` they count as input.
    """

    request_type = GeminiRequest

    def _route(self, request: GeminiRequest) -> Status | None:
        return None if request.method == "POST" and request.model else Status(404, "Not found")

    def _check(self, request: GeminiRequest) -> None:
        if not request.path.endswith(":countTokens"):
            GeminiChecks(request.model, request.fields).run()

    def _encode(self, move: Move, request: GeminiRequest) -> Response:
        return _answer(move, request)

    def _reply(self, request: GeminiRequest) -> Response:
        if request.path.endswith(":countTokens"):
            return json_response({"totalTokens": len(request.body) // 4})
        return super()._reply(request)


def _answer(move: Move, request: GeminiRequest) -> Response:
    if isinstance(move, Status):
        return _error(move)
    if isinstance(move, Reply):
        whole = _response(move, request)
        return _stream(_chunks(whole)) if request.streams else json_response(whole)
    if isinstance(move, StreamError):
        code = next((code for code, name in STATUSES.items() if name == move.type), 503)
        status = Status(code, move.message, error_code=move.code)
        if not request.streams:
            return _error(status)
        return _stream([*_beginning(move.during, request), _error_body(status)])
    then: Literal["drop", "hang"] = "drop" if isinstance(move, Drop) else "hang"
    if move.during is None:
        return Response(status=None, then=then)
    if request.streams:
        return replace(_stream(_beginning(move.during, request)), then=then)
    cut = json_response(_response(move.during, request))
    return replace(cut, chunks=[cut.chunks[0][:40]], then=then)


def _stream(chunks: list[Content]) -> Response:
    events = [f"data: {json.dumps(each)}\r\n\r\n".encode() for each in chunks]
    return Response(headers={"content-type": "text/event-stream"}, chunks=events)


def _error(status: Status) -> Response:
    return json_response(_error_body(status), status.code, status.headers)


def _error_body(status: Status) -> Content:
    details: list[Content] = []
    if status.error_code and status.code == 429:
        violations = [{"quotaId": status.error_code}]
        details.append({"@type": f"{RPC}.QuotaFailure", "violations": violations})
    elif status.error_code:
        details.append({"@type": f"{RPC}.ErrorInfo", "reason": status.error_code})
    if status.retry_after is not None:  # It says so here, and not in a header.
        details.append({"@type": f"{RPC}.RetryInfo", "retryDelay": f"{status.retry_after:g}s"})
    name = status.type or STATUSES.get(status.code, "UNKNOWN")
    error = {"code": status.code, "message": status.message, "status": name}
    return {"error": {**error, "details": details} if details else error}


def _response(reply: Reply, request: GeminiRequest) -> Content:
    calls: list[Content] = [
        {"functionCall": {"id": uuid.uuid4().hex[:8], "name": call.name, "args": call.input}}
        for call in reply.calls
    ]
    reason = FINISH_REASONS.get(reply.stop_reason, reply.stop_reason)
    # The API parses a call's arguments itself, and drops the calls if it cannot.
    if any(isinstance(call.input, str) for call in reply.calls):
        calls, reason = [], "MALFORMED_FUNCTION_CALL"
    parts: list[Content] = [*([{"text": reply.text}] if reply.text else []), *calls]
    thinks = bool(parts) and rules_for(request.model).thinks_by_default
    if thinks:
        (calls or parts)[0]["thoughtSignature"] = thought_signature()
        config = table(table(request.fields, "generationConfig"), "thinkingConfig")
        if config.get("includeThoughts"):
            parts.insert(0, {"text": THOUGHT, "thought": True})
    usage = reply.usage
    thoughts = usage.output_tokens // 2 if thinks else 0
    counts = {
        "promptTokenCount": usage.total - usage.output_tokens,
        "cachedContentTokenCount": usage.cache_read_tokens,
        "candidatesTokenCount": usage.output_tokens - thoughts,
        "thoughtsTokenCount": thoughts,
        "totalTokenCount": usage.total,
    }
    content = {"role": "model", "parts": parts} if parts else {"role": "model"}
    return {
        "candidates": [{"content": content, "finishReason": reason, "index": 0}],
        "usageMetadata": {name: number for name, number in counts.items() if number},
        "modelVersion": reply.model or request.model,
        "responseId": uuid.uuid4().hex[:22],
    }


def _chunks(response: Content) -> list[Content]:
    """Return a chunk for each part. Only the last says why the reply ended, and all it used."""
    (candidate,) = response["candidates"]
    prompt = response["usageMetadata"].get("promptTokenCount", 0)
    so_far = {"promptTokenCount": prompt, "totalTokenCount": prompt}
    chunks = [
        {
            **response,
            "candidates": [{"content": {"role": "model", "parts": [part]}, "index": 0}],
            "usageMetadata": so_far,
        }
        for part in candidate["content"].get("parts", ())
    ]
    last = {**candidate, "content": {"role": "model", "parts": [{"text": ""}]}}
    return [*chunks, {**response, "candidates": [last]}] if chunks else [response]


def _beginning(reply: Reply, request: GeminiRequest) -> list[Content]:
    """Return a reply's chunks up to the end of its text."""
    return _chunks(_response(replace(reply, calls=()), request))[:-1]


def _text(content: Content) -> str:
    return "\n".join(part["text"] for part in parts_with(content, "text"))
