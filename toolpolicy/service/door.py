"""The one way from a request to its answer, for the library, the API, the command line and the gateway."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from ..answers.values import Check, Explanation, ToolSet
from ..base.errors import AccessDeniedError
from ..policy.decide.calls import judge
from ..policy.decide.decision import Decision
from ..policy.decide.request import CheckRequest, Request
from ..policy.model.records import Profile
from ..store.snapshot import Snapshot
from . import scope, telling

MOST_ANSWERS_KEPT = 20_000


class Answered(NamedTuple):
    """One answered request, for the record. `check` has the true reasons, whatever the caller was told."""

    caller: str
    revision: int
    request: Request
    decision: Decision
    check: Check | None  # None for a resolve


class Door:
    """Answers one caller's requests: it applies the caller's scope, reuses answers, and has them recorded.

    `snapshot_at` gives the policy as of a revision, or for None as it is now. A caller with `profiles` is
    bound to them. Only answers for stored profiles are reused, so memory does not grow with what is asked.
    """

    def __init__(
        self,
        snapshot_at: Callable[[int | None], Snapshot],
        caller: str = "",
        profiles: Sequence[str] | None = None,
        record: Callable[[Answered], None] | None = None,
    ) -> None:
        self._snapshot_at = snapshot_at
        self._caller = caller
        self._profiles = profiles
        self._record = record

    def resolve(self, request: Request) -> ToolSet:
        snapshot, decision, reusable = self._decide(request)
        key = (decision, self._profiles is None)
        tools: ToolSet | None = snapshot.answers.get(key) if reusable else None
        if tools is None:
            tools = self._tool_set(snapshot, decision, request)
            if reusable:
                _keep(snapshot, key, tools)
        self._note(snapshot, request, decision, None)
        return tools

    def _tool_set(self, snapshot: Snapshot, decision: Decision, request: Request) -> ToolSet:
        tools = telling.tool_set(snapshot, decision)
        return tools if self._profiles is None else scope.discreet(tools, request)

    def explain(self, request: Request) -> Explanation:
        if self._profiles is not None:
            raise AccessDeniedError(
                "A token that is bound to profiles cannot explain, which would name hidden tools."
            )
        snapshot, decision, _ = self._decide(request)
        return telling.explanation(snapshot, decision)

    def check(self, request: CheckRequest) -> Check:
        snapshot, decision, reusable = self._decide(request)
        key = (decision, request.tool, request.source) if reusable and request.arguments is None else None
        known: tuple[Check, bool] | None = snapshot.answers.get(key)
        if known is None:
            call = judge(decision, request.tool_call)
            known = Check(snapshot.revision, call.tool, call.action, call.reasons, call.watched), call.visible
            if key and snapshot.policy.catalog.get(call.tool):
                _keep(snapshot, key, known)
        check, visible = known
        self._note(snapshot, request, decision, check)
        return (
            check if visible or self._profiles is None else scope.no_such_tool(check.revision, request.tool)
        )

    def _decide(self, request: Request) -> tuple[Snapshot, Decision, bool]:
        """Also whether the decision is a stored profile's own, which makes its answers reusable."""
        if self._profiles is not None:
            scope.admit(request, self._profiles)
        snapshot, name = self._snapshot_at(request.at), request.bare_profile
        if name is None:
            return snapshot, request.decide(snapshot.policy), False
        decision = snapshot.decisions.get(name)
        return snapshot, decision or snapshot.decision(snapshot.policy.find(Profile, name, "profile")), True

    def _note(self, snapshot: Snapshot, request: Request, decision: Decision, check: Check | None) -> None:
        if self._record and request.record and request.at is None:
            self._record(Answered(self._caller, snapshot.revision, request, decision, check))


def _keep(snapshot: Snapshot, key: object, answer: object) -> None:
    if len(snapshot.answers) >= MOST_ANSWERS_KEPT:
        snapshot.answers = {}
    snapshot.answers[key] = answer
