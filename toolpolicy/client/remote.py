"""The back end for a server, reached over HTTP."""

from time import monotonic
from typing import Any, TypeVar

from ..answers.values import Check, Explanation, ToolSet
from ..base.errors import InvalidInputError
from ..policy.decide.request import CheckRequest, Request
from .server import PolicyServer, encoded
from .transport import ServerConnections

A = TypeVar("A", ToolSet, Explanation, Check)

MOST_ANSWERS_KEPT = 1000
_LONGEST_QUESTION_KEPT = 16 * 1024


class RemoteBackend:
    """Asks a server. With `max_staleness`, it reuses the answer to the same question for that long."""

    def __init__(
        self, server: PolicyServer, timeout: float, max_staleness: float = 0, record: bool = True
    ) -> None:
        self._connections = ServerConnections(server, timeout)
        self._max_staleness = max_staleness
        self._always = {} if record else {"record": False}
        self._kept: dict[tuple[str, bytes], tuple[float, Any]] = {}
        self._revision = 0  # of the latest answer

    def close(self) -> None:
        self._connections.close()

    def resolve(self, request: Request) -> ToolSet:
        return self._ask("resolve", ToolSet, request, details=True)

    def explain(self, request: Request) -> Explanation:
        return self._ask("explain", Explanation, request)

    def check(self, request: CheckRequest) -> Check:
        check = self._ask("check", Check, request)
        if request.source is None and check.tool != request.tool:
            raise self._connections.server.unusable("its answer is about another tool")
        return check

    def _ask(self, route: str, kind: type[A], request: Request, **more: object) -> A:
        body, asked_at = encoded(request.to_document() | more | self._always), monotonic()
        fresh_until, answer = self._kept.get((route, body), (asked_at, None))
        if asked_at >= fresh_until:
            data = self._connections.send(route, body)
            try:
                answer = kind.from_dict(data)
            except InvalidInputError as error:
                raise self._connections.server.unusable(f"its answer is not understood ({error})") from None
            # A person's approval is always sent, because it is there to be recorded.
            if self._max_staleness and not getattr(request, "approval", None):
                self._keep((route, body), asked_at + self._max_staleness, answer, request.at is None)
        return answer  # type: ignore[no-any-return]

    def _keep(self, question: tuple[str, bytes], until: float, answer: Any, is_current: bool) -> None:
        if is_current and answer.revision != self._revision:  # the others are now known to be stale
            self._kept, self._revision = {}, answer.revision
        if len(self._kept) >= MOST_ANSWERS_KEPT:
            self._kept = {}
        if len(question[1]) <= _LONGEST_QUESTION_KEPT:
            self._kept[question] = until, answer
