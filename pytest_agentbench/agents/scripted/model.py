"""A model that is a script. A subclass gives it the dialect of one API."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

from pytest_agentbench.agents.scripted.rules import RuleBroken
from pytest_agentbench.agents.scripted.script import Move, Reply, Status, cached
from pytest_agentbench.agents.scripted.server import HttpRequest, Response, ScriptedServer


class ModelRequest(HttpRequest, ABC):
    """A request in a conversation with a model."""

    @property
    @abstractmethod
    def turn(self) -> int:
        """How many replies of the model it already holds."""


R = TypeVar("R", bound=ModelRequest)


class ScriptedModel(ScriptedServer[R], ABC):
    """An API whose model is a script.

    The script may be one move, for a model that always makes it. It may also return a raw
    `Response`, for what no well-formed API would send.

    A request that the real API would refuse gets that refusal and never reaches the script,
    unless `strict` is false. With `caching`, most input tokens are reported as cache writes and
    reads.
    """

    request_type: type[R]

    def __init__(
        self,
        script: Callable[[R], Move | Response] | Move,
        *,
        strict: bool = True,
        caching: bool = False,
    ) -> None:
        super().__init__(self._play, self.request_type)
        self._script = script
        self._strict = strict
        self._caching = caching

    @abstractmethod
    def _route(self, request: R) -> Status | None:
        """Return the error for a path that the API does not have."""

    @abstractmethod
    def _check(self, request: R) -> None:
        """Raise `RuleBroken` if the real API would refuse a request."""

    @abstractmethod
    def _encode(self, move: Move, request: R) -> Response:
        """Return a move as the API sends it."""

    def _play(self, request: R) -> Response:
        if unknown := self._route(request):
            return self._encode(unknown, request)
        try:
            if self._strict:
                self._check(request)
        except RuleBroken as refusal:
            self.refused.append(refusal)
            return self._encode(refusal.status, request)
        return self._reply(request)

    def _reply(self, request: R) -> Response:
        move = self._script(request) if callable(self._script) else self._script
        if self._caching and isinstance(move, Reply):
            move = self._with_cache(move, request)
        return move if isinstance(move, Response) else self._encode(move, request)

    def _with_cache(self, reply: Reply, request: R) -> Reply:
        return replace(reply, usage=cached(reply.usage, request.turn))
