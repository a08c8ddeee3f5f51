"""The back end for a server, reached over HTTP."""

from time import monotonic
from typing import Any, TypeVar

from ..answers.admission import ALREADY_ADMITTED, refused, settled
from ..answers.values import Check, Explanation, ToolSet
from ..base.errors import InvalidInputError
from ..policy.decide.request import AdmitRequest, CheckRequest, Request
from .server import FRESH_FOR, NoSuchRouteError, PolicyServer, encoded
from .transport import ServerConnections
from .used_in_memory import UsedInMemory
from .waiting import new_key

A = TypeVar("A", ToolSet, Explanation, Check)

MOST_ANSWERS_KEPT = 1000
_LONGEST_QUESTION_KEPT = 16 * 1024


def _seconds(header: str) -> float:
    try:
        return max(0, float(header))
    except ValueError:
        return 0


class RemoteBackend:
    """Asks a server. With `max_staleness`, it reuses the answer to the same question for that long.

    No answer is reused past the end of an exception, which the server gives in seconds: clocks may differ.
    """

    def __init__(
        self, server: PolicyServer, timeout: float, max_staleness: float = 0, record: bool = True
    ) -> None:
        self._connections = ServerConnections(server, timeout)
        self._max_staleness = max_staleness
        self._always = {} if record else {"record": False}
        self._kept: dict[tuple[str, bytes], tuple[float, Any]] = {}
        self._revision = 0  # of the latest answer
        self._used = UsedInMemory()

    def close(self) -> None:
        self._connections.close()

    def resolve(self, request: Request) -> ToolSet:
        return self._ask("resolve", ToolSet, request, details=True)

    def explain(self, request: Request) -> Explanation:
        return self._ask("explain", Explanation, request)

    def check(self, request: CheckRequest) -> Check:
        return self._about(request, self._ask("check", Check, request))

    def admit(self, request: AdmitRequest, idempotency_key: str | None = None) -> Check:
        """Its answer is never reused, because each call counts."""
        headers = {"Idempotency-Key": idempotency_key or new_key()}
        try:
            answer = self._send("admit", Check, encoded(request.to_document() | self._always), headers)
        except NoSuchRouteError:
            answer = self._admit_by_check(request)
        return self._about(request, answer)

    def _admit_by_check(self, request: AdmitRequest) -> Check:
        """For a server of a release that has no `admit`. The rest of the work is then done here."""
        is_used = request.uses_approval and self._used.has(request.run, request.call)
        asked = {
            key: value for key, value in request.to_document().items() if key in CheckRequest.model_fields
        }
        asked.pop("facts", None)  # it would refuse the key, and has no rule that reads one
        if request.dry_run or request.withheld or is_used:
            asked["record"] = False
        answer = settled(self._send("check", Check, encoded(asked | self._always)), request)
        if answer and request.uses_approval and not request.dry_run:
            is_used = not self._used.use(request.run, request.call)
        return refused(answer, ALREADY_ADMITTED) if answer and is_used else answer

    def _about(self, request: CheckRequest, answer: Check) -> Check:
        if request.source is None and answer.tool != request.tool:
            raise self._connections.server.unusable("its answer is about another tool")
        return answer

    def _send(self, route: str, kind: type[A], body: bytes, headers: dict[str, str] | None = None) -> A:
        return self._read(kind, self._connections.send(route, body, headers=headers))

    def _read(self, kind: type[A], data: Any) -> A:
        try:
            return kind.from_dict(data)
        except InvalidInputError as error:
            raise self._connections.server.unusable(f"its answer is not understood ({error})") from None

    def _ask(self, route: str, kind: type[A], request: Request, **more: object) -> A:
        body, asked_at = encoded(request.to_document() | more | self._always), monotonic()
        fresh_until, answer = self._kept.get((route, body), (asked_at, None))
        if asked_at >= fresh_until:
            data, headers = self._connections.send_for_reply(route, body)
            answer = self._read(kind, data)
            # A person's approval is always sent, because it is there to be recorded.
            if self._max_staleness and not getattr(request, "approval", None):
                until = asked_at + min(self._max_staleness, _seconds(headers.get(FRESH_FOR, "inf")))
                self._keep((route, body), until, answer, request.at is None)
        return answer  # type: ignore[no-any-return]

    def _keep(self, question: tuple[str, bytes], until: float, answer: Any, is_current: bool) -> None:
        if is_current and answer.revision != self._revision:  # the others are now known to be stale
            self._kept, self._revision = {}, answer.revision
        if len(self._kept) >= MOST_ANSWERS_KEPT:
            self._kept = {}
        if len(question[1]) <= _LONGEST_QUESTION_KEPT:
            self._kept[question] = until, answer
